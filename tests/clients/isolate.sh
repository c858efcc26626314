#!/bin/sh
# isolate.sh FOLDER... -- COMMAND...
# Runs inside new network, mount and pid namespaces. The client keeps sockets in /tmp and /run,
# so those and /home are replaced by empty ones; each FOLDER stays where it was.
set -eu
mount -t tmpfs tmpfs /mnt
count=0
while [ "$1" != -- ]; do
    count=$((count + 1))
    mkdir "/mnt/$count"
    mount --rbind "$1" "/mnt/$count"
    printf %s "$1" >"/mnt/$count.path"
    shift
done
shift
for shared in /tmp /run /home; do mount -t tmpfs tmpfs "$shared"; done
for kept in $(seq "$count"); do
    path=$(cat "/mnt/$kept.path")
    mkdir -p "$path"
    mount --rbind "/mnt/$kept" "$path"
done
"$@"
