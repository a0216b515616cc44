#!/usr/bin/env bash
# Runs a program on an emulated CPU with AVX-512, which qemu lacks: for `go test -exec`.
# It boots the Linux image named by KERNEL, and needs Debian's bochs, bochs-term, bochsbios, vgabios,
# isolinux, syslinux-common, xorriso, busybox-static and cpio.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{root/{dev,proc,tmp},cd/isolinux}
cp "$1" "$work/root/program"
cp "${KERNEL:?name a Linux image, such as /boot/vmlinuz}" "$work/cd/linux"
shift
cd "$work"

cp /bin/busybox root/
{ echo /lib64/ld-linux-x86-64.so.2 && (ldd root/program 2>/dev/null || true) | awk '$2 == "=>" { print $3 }'; } | cpio --quiet -pdL root
printf '%s\0' "$@" >root/arguments
cat >root/init <<'INIT'
#!/busybox sh
/busybox mount -t proc proc /proc
/busybox grep -qw avx512bw /proc/cpuinfo && /busybox xargs -0 /program </arguments
echo "exit status $?"
/busybox stty sane # waits for the output to drain
/busybox poweroff -f
INIT
chmod +x root/init
(cd root && find . | cpio --quiet -o -H newc) >cd/initrd

# Bochs misreports the size of compacted register state, and Linux would then turn AVX off.
options="console=ttyS0,115200 loglevel=0 mitigations=off cryptomgr.notests clearcpuid=xsaves,xsavec,pku"
echo "default /linux initrd=/initrd $options" >cd/isolinux/isolinux.cfg
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 cd/isolinux/
xorrisofs -quiet -o cd.iso -b isolinux/isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table cd 2>/dev/null

cat >bochsrc <<'SETTINGS'
cpu: model=corei7_skylake_x, ips=2000000000
memory: guest=1024, host=1024
ata0-master: type=cdrom, path=cd.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=output
display_library: term
sound: driver=dummy
log: /dev/null
SETTINGS
touch output
echo continue >commands
TERM=vt100 bochs -q -f bochsrc -rc commands </dev/null >/dev/null 2>&1 &
tail -f --pid=$! output
grep -q '^exit status 0' output
