//go:build !linux

package folder

func cacheInSmallPages(string) {}
