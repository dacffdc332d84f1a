// Package jsonshape measures JSON without decoding it, so that what would be costly to decode can be refused first.
package jsonshape

// Shape is exact for valid JSON.
type Shape struct {
	// Depth is the most lists and objects that are open at once.
	Depth int
	// Items counts the elements of all lists, and Members those of all objects.
	Items, Members int
}

// Of takes linear time, and a byte of memory for each level.
func Of(data []byte) (shape Shape) {
	open := make([]byte, 0, 64)
	var previous byte
	for i := 0; i < len(data); i++ {
		c := data[i]
		if c <= ' ' {
			continue
		}
		if c != ']' && (previous == '[' || previous == ',' && len(open) > 0 && open[len(open)-1] == '[') {
			shape.Items++
		}
		switch previous = c; c {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case ':':
			shape.Members++
		case '[', '{':
			open = append(open, c)
			shape.Depth = max(shape.Depth, len(open))
		case ']', '}':
			open = open[:max(len(open)-1, 0)]
		}
	}
	return shape
}
