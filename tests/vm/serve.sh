# shellcheck shell=bash
# Sets the guest up as a login would find it. Then runs each line from the console, a script in
# base64, and answers with its status and output.
set -e
export PATH=/usr/sbin:/usr/bin
mkdir -p /proc /sys /run/user/1000 /dev/shm /etc /opt /disk /home /tmp /var/tmp /mnt
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs shm /dev/shm
mount -t tmpfs -o mode=700,uid=1000,gid=1000,size=150M user /run/user/1000
ln -s /proc/self/fd /dev/fd

printf '#!/bin/sh\nexec /usr/sbin/modprobe -d /kernel "$@"\n' >/opt/modprobe
chmod +x /opt/modprobe
echo /opt/modprobe >/proc/sys/kernel/modprobe
/opt/modprobe -a virtio_blk crc32c_generic overlay

printf '%s\n' root:x:0:0::/root:/bin/sh u:x:1000:1000::/home/u:/bin/bash >/etc/passwd
printf '%s\n' root:x:0: u:x:1000: docker:x:999:u >/etc/group
cp /kit/sennight /kit/uv /opt

mkfs.ext4 -q /dev/vda
mount -t ext4 /dev/vda /disk
mkdir /disk/home
mkdir -m 1777 /disk/tmp /disk/var
mount --bind /disk/home /home
mount --bind /disk/tmp /tmp
mount --bind /disk/var /var/tmp
mount --make-rshared /

set +e
stty raw -echo
printf '\nanswer 0 \n'
while read -r script; do
  base64 -d <<<"$script" >/run/script
  bash -e /run/script </dev/null >/run/output 2>&1
  echo "answer $? $(base64 -w0 /run/output)"
done
