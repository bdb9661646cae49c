//go:build nogpu

package main

import "errors"

func driverDevices() (rows []deviceRow, problems error) {
	return nil, errors.New("this program was built without GPU support (the nogpu tag)")
}
