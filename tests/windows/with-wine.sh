#!/usr/bin/env bash
# with-wine.sh COMMAND... runs a command while a Wine of our own is up, with a screen and Khronos' Vulkan loader.
set -euo pipefail
export WINEPREFIX
WINEPREFIX=$(realpath "$(dirname "$0")/../..")/build/windows/wine
export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=;vulkan-1=n' WINEDEBUG=-all LC_ALL=C.UTF-8

display=$(mktemp)
Xvfb -displayfd 3 -nolisten tcp -noreset 3>"$display" 2>/dev/null &
screen=$!
trap 'wineserver -k; kill $screen; rm "$display"' EXIT
until [[ -s $display ]]; do kill -0 $screen && sleep 0.1 || exit 1; done
DISPLAY=:$(<"$display")
export DISPLAY

if [[ ! -e $WINEPREFIX/ready ]]; then
  # The debugger would print a dump at each crash, whatever the error mode.
  {
    wine wineboot -i
    wine winecfg -v win10
    wine reg add 'HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug' /v Debugger /d '' /f
    wineserver -w
  } >/dev/null 2>&1
  cp --remove-destination "$MINGW_LIBRARIES/loaders/elevated/vulkan-1.dll" "$WINEPREFIX/drive_c/windows/system32"
  touch "$WINEPREFIX/ready"
fi
# Wine's own services must be up before the tests, or they would keep a test's pipes open.
wineserver -p
wine wineboot >/dev/null 2>&1 </dev/null
# Debian's Wine has no preloader, so a heap at a random address now and then covers one that Windows fixes, and that
# process exits with 1.
setarch -R "$@"
