"""Runs the driver on an emulated processor with AVX-512: Linux is booted once for all the jobs.

It needs Debian's bochs, bochs-term, bochsbios, vgabios, isolinux, syslinux-common, genisoimage,
busybox-static and cpio, and a kernel: `$KERNEL`, or else the newest in /boot.
"""

import base64
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

LEVEL = 2  # AVX-512

MACHINE = """\
cpu: model=corei7_skylake_x, ips=200000000
memory: guest=256, host=256
clock: sync=none
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.txt
display_library: term
speaker: enabled=0
sound: driver=dummy
log: bochs.log
"""

# Bochs reports sizes for these ways of saving registers that Linux refuses.
QUIRKS = "noxsaves clearcpuid=xsavec,xsaves,pku"
BOOT = f"""\
default linux
label linux
kernel vmlinuz
append initrd=initrd console=ttyS0,115200 quiet mitigations=off cryptomgr.notests {QUIRKS}
"""


def _image(driver, jobs, folder):
    root, disc = folder / "root", folder / "disc"
    for each in root, disc:
        each.mkdir()
    shutil.copy(driver, root / "driver")
    shutil.copy(shutil.which("busybox"), root / "busybox")
    lines = ["#!/busybox sh", "/driver"]
    for k, (pair, numbers) in enumerate(jobs):
        (root / f"job{k}").write_bytes(numbers)
        lines.append(f"echo BEGIN; /driver {pair} {LEVEL} < /job{k} | /busybox base64; echo END")
    (root / "init").write_text("\n".join([*lines, "/busybox sleep 2; /busybox poweroff -f\n"]))
    (root / "init").chmod(0o755)
    names = "\n".join(path.name for path in root.iterdir()).encode()
    pack = ["cpio", "--quiet", "-o", "-H", "newc"]
    (disc / "initrd").write_bytes(subprocess.check_output(pack, input=names, cwd=root))

    kernel = os.environ.get("KERNEL") or max(Path("/boot").glob("vmlinuz*"), default=None)
    if not kernel:
        sys.exit("no Linux kernel to boot: install linux-image-cloud-amd64, or set KERNEL")
    shutil.copy(kernel, disc / "vmlinuz")
    shutil.copy("/usr/lib/ISOLINUX/isolinux.bin", disc)
    shutil.copy("/usr/lib/syslinux/modules/bios/ldlinux.c32", disc)
    (disc / "isolinux.cfg").write_text(BOOT)
    boot = ["-b", "isolinux.bin", "-no-emul-boot", "-boot-load-size", "4", "-boot-info-table"]
    subprocess.run(["genisoimage", "-quiet", *boot, "-o", folder / "boot.iso", disc], check=True)


def run_all(driver, jobs, folder):
    """What the driver writes for each `(pair, input)`."""
    if not shutil.which("bochs"):
        sys.exit(__doc__)
    _image(driver, jobs, folder)
    (folder / "bochsrc").write_text(MACHINE)
    (folder / "commands").write_text("continue\nquit\n")  # Debian's build starts in its debugger
    done = subprocess.run(
        ["bochs", "-q", "-f", "bochsrc", "-rc", "commands"],
        cwd=folder,
        env=os.environ | {"TERM": "vt100"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=3600,
    )
    serial = folder / "serial.txt"
    text = serial.read_text(errors="replace") if serial.exists() else ""
    outputs = re.findall(r"BEGIN(.*?)\nEND\n", text, re.DOTALL)
    if "avx512" not in text or len(outputs) != len(jobs):
        sys.exit(f"Bochs did not run every job at AVX-512:\n{text[-2000:]}\n{done.stderr[-2000:]}")
    return [base64.b64decode(output) for output in outputs]
