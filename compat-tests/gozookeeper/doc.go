// Package gozookeeper tests gozk through the go-zookeeper client, standalone and
// in ensembles. A raw client stands in where go-zookeeper lacks a feature.
package gozookeeper
