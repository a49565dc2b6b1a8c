package main

import (
	"encoding/xml"
	"slices"
	"testing"
)

func TestLessTimeAndMoreRateBothLead(t *testing.T) {
	fast, slow := samples{2, 2}, samples{8, 8}
	if timed, rate := (figure{timed: true}).lead(fast, slow), (figure{}).lead(slow, fast); timed != 4 || rate != 4 {
		t.Errorf("a time leads by %v and a rate by %v, want 4", timed, rate)
	}
}

func TestChartKeepsLabelsAsText(t *testing.T) {
	svg, err := drawChart([]standing{{"<a> & b", 0.5}, {"c", 20}})
	if err != nil {
		t.Fatal(err)
	}
	var chart struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(svg, &chart); err != nil || !slices.Contains(chart.Texts, "<a> & b") || !slices.Contains(chart.Texts, "20.0x") {
		t.Errorf("the chart says %q (%v)", chart.Texts, err)
	}
}
