#!/bin/sh
# Runs the kernels' tests on an emulated Skylake-X, for machines without AVX-512 (QEMU has none).
#
# Usage: internal/simd/test-avx512.sh VMLINUZ
#
# VMLINUZ is an amd64 Linux kernel, such as the one in Debian's linux-image-cloud-amd64. Needs Debian's
# bochs bochs-term bochsbios vgabios busybox-static isolinux syslinux-common genisoimage cpio.
set -eu
kernel=$(realpath "${1:?usage: test-avx512.sh VMLINUZ}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/root" "$work/cd"
cd "$(dirname "$0")"
CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -c -ldflags=-s -o "$work/root/" . ../dense
cd "$work"

cp /bin/busybox root/
cat >root/init <<'END'
#!/busybox sh
export GELSUMM_TEST_KERNELS=avx512
/simd.test -test.v && /dense.test && echo "avx512 passed"
/busybox sleep 1 # lets the serial port drain
/busybox reboot -f
END
chmod +x root/init
(cd root && find . | cpio --quiet -o -H newc) >cd/initrd
cp "$kernel" cd/vmlinuz
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 cd/
# Linux turns AVX off if it finds the size of the compacted XSAVE area wrong, so hide that form.
echo 'default vmlinuz initrd=initrd console=ttyS0,115200 quiet clearcpuid=xsaves,xsavec,pku mitigations=off cryptomgr.notests reboot=t panic=-1' >cd/isolinux.cfg
genisoimage -quiet -o boot.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table cd

cat >bochsrc <<'END'
cpu: model=corei7_skylake_x, ips=100000000, reset_on_triple_fault=0
megs: 256
display_library: term
speaker: enabled=0
sound: driver=dummy
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.log
panic: action=fatal
END
printf 'continue\nquit\n' >commands
# The guest's reboot ends Bochs with an error, so the serial log decides.
TERM=xterm timeout "${TIMEOUT:-600}" bochs -q -f bochsrc -rc commands </dev/null >bochs.log 2>&1 || true
cat serial.log || tail -n 20 bochs.log
grep -q '^avx512 passed' serial.log
