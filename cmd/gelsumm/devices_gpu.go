//go:build !nogpu

package main

import "github.com/gelsumm/gelsumm/embed/gpu"

func driverDevices() (rows []deviceRow, problems error) {
	found, problems := gpu.Devices()
	for _, d := range found {
		rows = append(rows, deviceRow(d))
	}
	return rows, problems
}
