package launch

import (
	"os"
	"strings"
)

const (
	jettyGroup, jettyVersion = "org.eclipse.jetty", "9.4.58.v20250814"
	jacksonGroup             = "com.fasterxml.jackson.core"
)

var adminServerJars = []jar{
	{jettyGroup, "jetty-server", jettyVersion, "608dbd3e1c4184374f02c70704e5d1c9daaded45e6a31d07824f40dac6083ba9"},
	{jettyGroup, "jetty-servlet", jettyVersion, "1c6bb17326147e642c8a41e4657b32bca5057c8958db4da770d09c0904aefcff"},
	{jettyGroup, "jetty-http", jettyVersion, "8f49b8583fc8dbbfe3a0ba80a04c97df64ebabca2981b56ee403c989aba9d4da"},
	{jettyGroup, "jetty-io", jettyVersion, "f55b2cc7c05244fd7b1773e99979b740002b0186e45b8a688243d89c7006fe21"},
	{jettyGroup, "jetty-util", jettyVersion, "8d591679d318d20c8fb2b1e83900562b3c4571ff7a189696be700293e0204146"},
	{jettyGroup, "jetty-util-ajax", jettyVersion, "185430a2eafcdffba18204dbf51cb18436ab4ca09b74d97c1dc13abbadd9704b"},
	{jettyGroup, "jetty-security", jettyVersion, "301548ebf008551a3a4312b04df0ea0468acc2780f863b83cc9cf0d668e62252"},
	{"javax.servlet", "javax.servlet-api", "3.1.0", "af456b2dd41c4e82cf54f3e743bc678973d9fe35bd4d3071fa05c7e5333b8482"},
	{jacksonGroup, "jackson-core", "2.22.2", "ff167a6317be15895706c26668f45b898efe40ab8780970658210fe1393d52a6"},
	{jacksonGroup, "jackson-databind", "2.22.2", "d0da14c12b16b5d54719aa172d83b542ff4abeb8b0fb7db476fde8ceece760ca"},
	{jacksonGroup, "jackson-annotations", "2.22", "21ddb598807d3a51a876704eb979d9296e1c6a6f47ab1826ff88c6d6a127a2d0"},
}

// ApacheWithAdminServer is the latest Apache with the libraries that its AdminServer needs.
func ApacheWithAdminServer() (*Program, error) {
	p, err := Apache(ApacheLatest)
	if err != nil {
		return nil, err
	}
	paths, err := fetchAll(adminServerJars)
	p.ClassPath = strings.Join(append([]string{p.ClassPath}, paths...), string(os.PathListSeparator))
	return p, err
}
