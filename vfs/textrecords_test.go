package vfs_test

import (
	"fmt"
	"testing"
)

const bom = "\ufeff"

func siteOfParts(t *testing.T, parts ...string) *site {
	s := newSite(t, nil)
	for i, part := range parts {
		s.put(fmt.Sprint("part-", i), part)
	}
	return s
}

func TestTextPartsAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct {
		view  string
		parts []string
		want  string
	}{
		{".txt", []string{bom + "a", "", bom, gzipped(bom + "b\r\n"), "a\n\n"}, bom + "a\nb\r\na\n\n"},
		{".txt", []string{"caf\xe9\n", "a\x00b\n", "\xe9\x00\n", "a\n\xff\x07\x00\n"}, "caf\xe9\na\x00b\n\xe9\x00\na\n\xff\x07\x00\n"},
		{".txt", []string{"a;b\r\n1;\"2\"\r\n", "a;b\n"}, "a;b\r\n1;\"2\"\r\na;b\n"},
		{".jsonl", []string{`{"a": NaN, "b": 1.50}`, bom + "\n [1]\r\n", "\n", gzipped("{}")}, "{\"a\":\"NaN\",\"b\":1.50}\n[1]\n{}\n"},
		{".csv", []string{"a,b\n1,2", bom + "a,b\r\n3,4\r\n", "", "a,b", gzipped("a,b\n5,6\n")}, "a,b\n1,2\n3,4\n5,6\n"},
		{".csv", []string{bom + "a,b", "\n\na,b\n1,2\n", bom}, "a,b\n1,2\n"},
		{".csv", []string{"a;b\r1;2\r", "a;b\r3;4\r"}, "a,b\n1,2\n3,4\n"},
		{".csv", []string{"a,\"b\nc\"\n1,2\n", "a,\"b\nc\"\n3,4\n"}, "a,\"b\nc\"\n1,2\n3,4\n"},
		{".csv", []string{"a,\"1,b\"\n1,2\n", "a,\"1,b\"\n3,4\n"}, "a,\"1,b\"\n1,2\n3,4\n"},
		{".tsv", []string{"a\t5\" b\n1\t2\"\n", "a\t5\" b\n3\t4\n"}, "a\t\"5\"\" b\"\n1\t\"2\"\"\"\n3\t4\n"},
		{"@rows=2-3.tsv", []string{"a\tb\n1\t2\n3\t4", "a\tb\n", "a\tb\n5\t6\n7\t8\n"}, "a\tb\n3\t4\n5\t6\n"},
		{".csv", []string{"id,city\n1,a\n", "\"id\",\"city\"\n2,b\n", "City; ID\nc; 3\n", "x,id,\nd,4,\n"}, "id,city,x\n1,a,\n2,b,\n3,c,\n4,,d\n"},
		{".csv", []string{"n\n1\n", example("n", 2), `{"n":3}`, "n\n"}, "n\n1\n2\n3\n"},
		{".csv", []string{"id,city\n1,a\n", "2,b\n"}, "id,city\n1,a\n2,b\n"},
		// These have no header, so no row is dropped.
		{"@header=no.csv", []string{"a,1\nb,2\n", "a,1\n"}, "a,1\nb,2\na,1\n"},
		{".csv", []string{"a\x011\n", "a\x01\\N\n"}, "a,1\na,\n"},
		{".csv", []string{"a,b\n", "a,b\n", "c,d\n"}, "a,b\na,b\nc,d\n"},
		{".csv", []string{"1\n2\n", "3\n"}, "1\n2\n3\n"},
		// Here it makes no difference.
		{".tsv", []string{"", "a,b\nc,d\n"}, "a\tb\nc\td\n"},
	} {
		siteOfParts(t, c.parts...).holds(tree{"all-parts" + c.view: c.want})
	}
}
