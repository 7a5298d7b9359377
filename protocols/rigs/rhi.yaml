# The devices for the rubber-hand illusion: a screen laid over the hidden hand, and one vibrator.
# Edit this, then run `yokelab rig` on it. docs/set-up-lab-hardware.md has every key.
version: 1

screen:
  number: 0
  width_cm:                   # `yokelab rig` fills this in
  hand_cm: [0, 0]             # the hidden hand, to the right of and above the middle of the screen
  latency_s: 0                # from a buffer flip to light onset, if you have measured it
  skin: "#d9a585"
  # photograph: {file: hand.png, side: left, knuckle_px: [410, 620], fingertip_px: [405, 90]}
  # photodiode: top_left

touch:
  hand: {audio: default, line: 1, frequency_hz: 200, level: 0.5, latency_s: 0}
  # hand: {serial: /dev/ttyACM0, line: 1}
  # hand: {parallel: /dev/parport0, line: 1}

# A marker for each stimulus and response, for EEG or other physiology: by serial, parallel or lsl.
# markers: {lsl: yokelab}

# Masking noise in headphones, so that the vibrator is inaudible. It needs its own output lines.
# noise: {audio: USB, lines: [1, 2], level: 0.05}

# A force sensor, in newtons to the right.
# signals:
#   force_n: {serial: /dev/ttyACM1, zero: 0, scale: 1}

# For a physical rubber hand, use these instead of `touch` above, and leave `center` out of the
# protocol. The experimenter wears headphones, and strokes on each tone.
# touch:
#   hand: {audio: default, line: 1, frequency_hz: 440, experimenter: true}
# off_screen:
#   stroke: {audio: default, line: 2, frequency_hz: 660, experimenter: true}
#   limb: {audio: default, line: 2, frequency_hz: 1320, experimenter: true}   # uncover it, and cover it
# prepare: [position]         # and each other factor that moves or changes it, such as offset_cm
