package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"text/template"
)

// A standing is how many times better gozk is than Apache, by one measure.
type standing struct {
	Label string
	Ratio float64
}

func formatRatio(ratio float64) string { return fmt.Sprintf("%.1fx", ratio) }

// rank notes a ratio for the end of the run, and returns its cell.
func (c *comparison) rank(title, label string, ratio float64) string {
	c.standings = append(c.standings, standing{title + ": " + label, ratio})
	return formatRatio(ratio)
}

func (c *comparison) writeRanking() error {
	if len(c.standings) == 0 {
		return nil
	}
	slices.SortStableFunc(c.standings, func(a, b standing) int { return cmp.Compare(a.Ratio, b.Ratio) })
	t := &table{"Every ratio, worst first", [][]string{{"Measure", "Ratio"}}}
	for _, s := range c.standings {
		t.rows = append(t.rows, []string{s.Label, formatRatio(s.Ratio)})
	}
	t.write(os.Stdout)
	if c.chart == "" {
		return nil
	}
	svg, err := drawChart(c.standings)
	if err != nil {
		return err
	}
	return os.WriteFile(c.chart, svg, 0o644)
}

const chartTemplate = `<svg xmlns="http://www.w3.org/2000/svg" width="1100" viewBox="0 0 1100 {{y (len .) 10}}" font-family="sans-serif" font-size="11">
<rect width="100%" height="100%" fill="white"/>
<text x="550" y="20" text-anchor="middle" font-size="15">How many times better gozk is than Apache ZooKeeper, worst first</text>
{{range ticks}}<path d="M{{x .}} 46V{{y (len $) 0}}" stroke="#ccc"/><text x="{{x .}}" y="42" text-anchor="middle">{{.}}x</text>
{{end}}
{{- range $i, $s := .}}<text x="570" y="{{y $i 10}}" text-anchor="end">{{html .Label}}</text>
<path d="M{{x 1}} {{y $i 6}}H{{x .Ratio}}" stroke-width="10" stroke="{{if lt .Ratio 1.0}}#c0392b{{else}}#2a7ab0{{end}}"/>
<text x="{{x (atLeastOne .Ratio)}}" dx="4" y="{{y $i 10}}">{{ratio .Ratio}}</text>
{{end}}</svg>
`

// drawChart puts bars on a logarithmic axis, from 1x.
func drawChart(standings []standing) ([]byte, error) {
	chart, err := template.New("").Funcs(template.FuncMap{
		"x":          func(ratio float64) int { return 680 + int(160*math.Log10(min(max(ratio, 0.25), 200))) },
		"y":          func(line, offset int) int { return 50 + 14*line + offset },
		"ticks":      func() []float64 { return []float64{0.5, 1, 2, 5, 10, 20, 50, 100} },
		"atLeastOne": func(ratio float64) float64 { return max(ratio, 1) },
		"ratio":      formatRatio,
	}).Parse(chartTemplate)
	if err != nil {
		return nil, err
	}
	var svg bytes.Buffer
	err = chart.Execute(&svg, standings)
	return svg.Bytes(), err
}
