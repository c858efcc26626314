"""Starts a random sound from this folder, else one of the system's, and does not wait for it."""

import random
import shutil
import signal
import subprocess
from pathlib import Path

SUFFIXES = (".mp3", ".wav", ".ogg", ".oga", ".aiff", ".m4a", ".flac")
SYSTEM_SOUNDS = (
    "/System/Library/Sounds/Glass.aiff",
    "/usr/share/sounds/freedesktop/stereo/complete.oga",
)
PLAYERS = (
    ["afplay"],
    ["ffplay", "-nodisp", "-autoexit", "-loglevel", "quiet"],
    ["mpv", "--no-video"],
    ["pw-play"],
    ["paplay"],
)
WINDOWS_CHIME = ["powershell.exe", "-c", "[Media.SystemSounds]::Asterisk.Play(); sleep 1"]
LONGEST_SECONDS = 30


def command() -> list[str] | None:
    own = [file for file in Path(__file__).parent.iterdir() if file.suffix.lower() in SUFFIXES]
    sounds = own or [file for file in map(Path, SYSTEM_SOUNDS) if file.exists()]
    player = next((player for player in PLAYERS if shutil.which(player[0])), None)
    if sounds and player:
        return [*player, str(random.choice(sounds))]
    return WINDOWS_CHIME if shutil.which(WINDOWS_CHIME[0]) else None


if __name__ == "__main__" and (chosen := command()):
    subprocess.Popen(
        chosen,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.alarm(LONGEST_SECONDS),  # Ends a player that hangs.
    )
