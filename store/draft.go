package store

type draft struct{}
