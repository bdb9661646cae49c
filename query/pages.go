package query

// extend adds the found nodes that a list lacks, until it holds n.
//
// An approximate query may order its results differently for each n, so pages cut from separate queries would overlap.
// A paged list therefore grows from the first page by doubling, and each stage only adds nodes to it.
func extend[T any](list, found []T, n int, id func(T) string) []T {
	if len(list) == 0 {
		return found[:min(n, len(found))]
	}
	listed := make(map[string]bool, len(list))
	for _, node := range list {
		listed[id(node)] = true
	}
	for _, node := range found {
		if len(list) < n && !listed[id(node)] {
			list = append(list, node)
		}
	}
	return list
}

// pageOf returns the part of a list that the options ask for.
func pageOf[T any](list []T, o *readOptions) []T {
	return list[min(o.Offset, len(list)):min(o.Offset+o.K, len(list))]
}
