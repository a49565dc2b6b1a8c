// Package examples holds the tests of the programs in its subdirectories.
package examples
