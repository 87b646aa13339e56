package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The chart has no background, and its colours have enough contrast on white and on black.
const (
	inkColour  = "#777f89"
	winColour  = "#2f81f7"
	lossColour = "#d9730d"

	chartWidth          = 760
	plotLeft, plotRight = 255.0, 700.0 // the margins hold the names and the ratios
	chartTop, rowHeight = 58, 22
)

// chart draws each ratio as a bar from 1x, on a logarithmic axis, so that half
// as fast is as long a bar as twice as fast.
func chart(results []result) string {
	lowest, highest := 0.5, 2.0
	for _, r := range results {
		if ratio, ok := r.Ratio[r.speed()]; ok {
			lowest, highest = min(lowest, ratio), max(highest, ratio)
		}
	}
	x := func(ratio float64) float64 {
		return plotLeft + (plotRight-plotLeft)*math.Log(ratio/lowest)/math.Log(highest/lowest)
	}
	bottom := chartTop + rowHeight*len(results)
	title := html.EscapeString(fmt.Sprintf("Speed of %s relative to %s", results[0].settings.A.name(), results[0].settings.B.name()))

	var svg strings.Builder
	element := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	element(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, sans-serif" font-size="13" fill="%s">`,
		chartWidth, bottom+10, inkColour)
	element(`<title>%s</title>`, title)
	element(`<text x="8" y="20" font-size="15" font-weight="600">%s <tspan font-size="13" font-weight="400">(log scale)</tspan></text>`, title)
	for _, tick := range ticks(lowest, highest) {
		opacity := 0.25
		if tick == 1 {
			opacity = 1
		}
		element(`<path d="M%.1f %dV%d" stroke="%s" stroke-opacity="%g"/>`, x(tick), chartTop-4, bottom+2, inkColour, opacity)
		element(`<text x="%.1f" y="%d" text-anchor="middle" font-size="12">%g×</text>`, x(tick), chartTop-10, tick)
	}
	for i, r := range results {
		top := chartTop + rowHeight*i
		element(`<text x="8" y="%d">%s</text>`, top+15, html.EscapeString(r.Name))
		ratio, ok := r.Ratio[r.speed()]
		if !ok {
			element(`<text x="%.1f" y="%d">failed</text>`, x(1)+6, top+15)
			continue
		}
		colour, anchor, gap := winColour, "start", 6.0
		if ratio < 1 {
			colour, anchor, gap = lossColour, "end", -6
		}
		element(`<rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/>`, min(x(1), x(ratio)), top+4, math.Abs(x(ratio)-x(1)), colour)
		element(`<text x="%.1f" y="%d" text-anchor="%s" font-weight="600">%s×</text>`, x(ratio)+gap, top+15, anchor, ratioText(ratio))
	}
	element(`</svg>`)
	return svg.String()
}

// ticks returns the round ratios in a range; fewer for each power of ten if the range is wide.
func ticks(lowest, highest float64) (found []float64) {
	steps := []float64{1, 2, 5}
	if highest/lowest > 3000 {
		steps = steps[:1]
	}
	for power := int(math.Floor(math.Log10(lowest))); math.Pow10(power) <= highest; power++ {
		for _, step := range steps {
			if tick := step * math.Pow10(power); tick >= lowest && tick <= highest {
				found = append(found, tick)
			}
		}
	}
	return found
}
