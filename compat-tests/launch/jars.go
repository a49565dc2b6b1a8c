package launch

const (
	apacheGroup  = "org.apache.zookeeper"
	nettyVersion = "4.1.137.Final"
)

var apacheJars = map[string][]jar{
	ApacheLatest: {
		{apacheGroup, "zookeeper", ApacheLatest, "09bdf93be7c0b5b7cd9fe51bee6abe424796cd5aaf75cf0c10bbd6f1273562ee"},
		{apacheGroup, "zookeeper-jute", ApacheLatest, "74f9cb1e4ba899ecc4b816201b4afd1c63c256705bd9176393fac4071597c75f"},
	},
	Apache38: {
		{apacheGroup, "zookeeper", Apache38, "a00943a87b9c83379267ebda487be1ddb83e9997a03e59f9199338a033b71ed7"},
		{apacheGroup, "zookeeper-jute", Apache38, "640777a745364b617d05a0309cd2edc5d725d76f9d93e2b29f07561da9575efb"},
	},
	Apache36: {
		{apacheGroup, "zookeeper", Apache36, "570794d876e9abf0367d03e8ca4e50274d3c57a730d739d862bd1fe0b4f5f805"},
		{apacheGroup, "zookeeper-jute", Apache36, "f3477ca671fe1a91553b5279ab7ad01e435d20cd7de902252a82716e70a3e730"},
	},
}

// libraryJars serve every version.
var libraryJars = []jar{
	{"org.slf4j", "slf4j-api", "2.0.13", "e7c2a48e8515ba1f49fa637d57b4e2f590b3f5bd97407ac699c3aa5efb1204a9"},
	{"org.slf4j", "slf4j-simple", "2.0.13", "3153fe1d689cffb94f1530b58470c306685ba68844de8857116e3b6ebb81d9f7"},
	{"io.dropwizard.metrics", "metrics-core", "4.1.12.1", "cec34936faa625039f4e46123eccaa10a9eb9d9a40c6075830cd81330e259cf9"},
	{"org.xerial.snappy", "snappy-java", "1.1.10.5", "0f3f1857ed33116583f480b4df5c0218836c47bfbc9c6221c0d73f356decf37b"},
	{"commons-io", "commons-io", "2.17.0", "4aa4ca48f3dfd30b78220b7881d8cb93eac4093ec94361b6befa9487998a550b"},
	{"commons-cli", "commons-cli", "1.5.0", "bc8bb01fc0fad250385706e20f927ddcff6173f6339b387dc879237752567ac6"},
	{"io.netty", "netty-buffer", nettyVersion, "f474b14c7734f15e0540394cb6f39d67777b7581a42919e4ac89d253d4efd929"},
	{"io.netty", "netty-codec", nettyVersion, "9987b6a660b0a6b1f0d791485dae33180b3d1c63687c006fe6d3fd025e9e3798"},
	{"io.netty", "netty-common", nettyVersion, "d31926b01adcc07af86f5e27b81b6d6c115df17d366e835d1fc3f5a1924e7e52"},
	{"io.netty", "netty-handler", nettyVersion, "d0e4c6ee4779f59f6ab2fb5d388e4f57147c82270164b37945764bb9bda96a44"},
	{"io.netty", "netty-resolver", nettyVersion, "b4cf2aeedd9fc7c8c439bbfe574f63cfe5b83392e88bbc07ca0e8424b7cff955"},
	{"io.netty", "netty-transport", nettyVersion, "6251adc2a2921572382732a2db188d4f4f2251fd6ebb49c5d44bbf33d6bfb1a7"},
	{"io.netty", "netty-transport-classes-epoll", nettyVersion, "55049554b799dc8e53bf234fffa36e001f7b5b65c32994b9bd59fc6356f1c52f"},
	{"io.netty", "netty-transport-native-unix-common", nettyVersion, "8056e7637f9948f953314894cf995ab664711b66c73c4cd5b593ae84f0b1048c"},
}
