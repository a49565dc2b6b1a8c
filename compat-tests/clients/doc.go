// Package clients drives client libraries in other languages through one
// script. It needs the interop tag, Java, Node, gcc and libzookeeper_mt.
//
// Each library has a driver in testdata, which takes a connect string and
// answers each command with one line, or with "error CODE":
//
//	create PATH DATA FLAGS  the path created
//	get PATH [watch]        data, version and number of children
//	exists PATH [watch]     true or false
//	children PATH [watch]   the sorted names
//	set PATH DATA VERSION   the new version
//	delete PATH VERSION     ok
//	multi PATH VERSION      ok, after creating PATH/multi and checking PATH's version
//	auth USER:PASSWORD      ok
//	protect PATH            the ACL that "auth" expands to, as scheme:id:permissions
//	event                   the type and path of the next event, or expired
//	session                 its id and password in hex
//	close                   ok
package clients
