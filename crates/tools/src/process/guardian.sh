#!/bin/sh
# Ends what counsel started, once counsel is gone. Standard input brings "+ GROUP" and "- GROUP", and closes
# however counsel ends. $1 is the start of the environment entry that marks its descendants.
marker=${1:?}
trap '' HUP INT TERM
groups=' '
while read -r change group; do
    case $change$groups in
    +*) groups="$groups$group " ;;
    *" $group "*) groups="${groups%%" $group "*} ${groups#*" $group "}" ;;
    esac
done

# Succeeds if anything was left to signal.
signal() {
    none=1
    for group in $groups; do
        kill -s "$1" -- "-$group" && none=0
    done
    # shellcheck disable=SC2013 # These paths hold no spaces.
    for file in $(grep -lsF -e "$marker" /proc/[0-9]*/environ); do
        pid=${file#/proc/}
        kill -s "$1" "${pid%/environ}" && none=0
    done
    return $none
}

signal TERM && {
    sleep 0.2
    signal KILL
    signal KILL
}
