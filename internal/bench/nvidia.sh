#!/usr/bin/env bash
# Checks and times the GPU back ends on a machine that has only a driver.
#
#   nvidia.sh build DIR [GOARCH]    where Go is: put Linux binaries and this script in DIR
#   DIR/nvidia.sh run [DATASET...]  on the NVIDIA machine: conformance, scores, benchmark
#
# A data set is a folder with edges.tsv and labels.tsv, gzipped or not, and perhaps split.tsv and features.svm.
# A generated graph is always scored. DEVICE (cuda:0) names the device, and NODES (1000000) sizes the graphs.
# The parts have time limits that add up to under 8 minutes. The exit status is 1 if any failed or ran out.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

build() {
	mkdir -p "$1"
	local dir
	dir=$(cd "$1" && pwd)
	export CGO_ENABLED=0 GOOS=linux GOARCH="${2:-amd64}"
	cd "$here/../.."
	go build -o "$dir/" ./cmd/gelsumm ./internal/bench/generate
	go test -c -o "$dir/gpu.test" ./embed/gpu
	cp "$here/nvidia.sh" "$dir/"
}

# scores DATASET...: each model's score on the CPU and on the device, from the same summary.
scores() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	"$here/generate" -nodes $((200 + NODES / 50)) -communities 10 -mixing 0.6 -o "$scratch/generated"
	for dataset in "$scratch/generated" "$@"; do
		local files=() models=netmf,deepwalk,line kind file device
		for kind in labels split; do
			for file in "$dataset/$kind".tsv{,.gz}; do
				if [ -e "$file" ]; then files+=("--$kind" "$file"); fi
			done
		done
		for file in "$dataset"/features.svm{,.gz}; do
			if [ -e "$file" ]; then files+=(--features "$file") models+=,gcn; fi
		done
		rm -rf "$scratch/db"
		"$here/gelsumm" -q import "$scratch/db" "$dataset"/edges.tsv* "${files[@]}"
		for device in cpu "$DEVICE"; do
			echo "-- $(basename "$dataset") on $device"
			"$here/gelsumm" -q eval "$scratch/db" --task labels --model "$models" --device "$device"
		done
	done
}

run() {
	export DEVICE="${DEVICE:-cuda:0}" NODES="${NODES:-1000000}"
	export GELSUMM_TEST_DEVICE="$DEVICE"
	local failed=0
	part() {
		printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
		timeout -k 3 "${@:2}" || { echo "FAILED with status $?: $1"; failed=1; }
	}
	part devices 15 "$here/gelsumm" devices
	part conformance 90 "$here/gpu.test"
	part scores 150 "$here/nvidia.sh" scores "$@"
	part benchmark 210 "$here/gpu.test" -test.run '^$' -test.bench Training -test.benchtime 1x -nodes "$NODES"
	return "$failed"
}

case "${1:-}:$#" in
build:[23] | run:* | scores:*) "$@" ;;
*) sed -n '2,9s/^# \?//p' "$0" >&2; exit 2 ;;
esac
