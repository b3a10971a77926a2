#!/bin/sh
# Installs the programs that the tests need and this machine lacks: as root, or by sudo under
# CI=true. Anywhere else it changes nothing, and the tests that need them skip.
set -eu

missing=
command -v cc >/dev/null || missing="$missing gcc libc6-dev"
command -v git >/dev/null || missing="$missing git"
command -v "${GPUFARM_TEST_CHROMIUM:-chromium}" >/dev/null ||
  command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null ||
  missing="$missing chromium fonts-liberation"
command -v mpirun >/dev/null || missing="$missing openmpi-bin"
command -v ip >/dev/null || missing="$missing iproute2"
command -v mount >/dev/null || missing="$missing mount"
PATH=$PATH:/usr/sbin command -v slurmctld >/dev/null ||
  missing="$missing slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge"
for program in "$@"; do  # more that are wanted, whose packages have the same names
  PATH=$PATH:/usr/sbin command -v "$program" >/dev/null || missing="$missing $program"
done
[ -n "$missing" ] || exit 0

if command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
  sudo=
elif command -v apt-get >/dev/null && [ "${CI:-}" = true ]; then
  sudo="sudo -n"
else
  echo "Some tests will be skipped. To run them, install:$missing"
  exit 0
fi
$sudo apt-get update
case $missing in *chromium*)  # the tests are quicker with it, where there is one
  ! apt-cache show chromium-headless-shell >/dev/null 2>&1 || missing="$missing chromium-headless-shell"
esac
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing
