# The devices for the crossmodal congruency task: two vibrators, two keys, and a reach by mouse or
# touch screen. That reach is unvalidated, as a mouse has no grasp; a real bottle is set up below.
# Edit this, then run `yokelab rig` on it. docs/set-up-lab-hardware.md has every key.
version: 1

screen:
  number: 0
  width_cm:                   # `yokelab rig` fills this in
  hand_cm: [0, -9.5]          # the start, to the right of and above the middle of the screen
  scale: 0.6                  # the display scale of the reach, to fit a screen 26 cm high
  latency_s: 0                # from a buffer flip to light onset, if you have measured it
  # photodiode: top_left

touch:
  thumb: {audio: default, line: 1, frequency_hz: 200, level: 0.5, latency_s: 0}
  index: {audio: default, line: 2, frequency_hz: 200, level: 0.5, latency_s: 0}
  # thumb: {serial: /dev/ttyACM0, line: 1}
  # thumb: {parallel: /dev/parport0, line: 1}

keys: {thumb: left, index: right}   # keys or pedals; with a microphone, the experimenter's keys for coding

# Spoken responses. `yokelab rig` fills in the threshold.
# microphone: {audio: default, threshold: null, latency_s: 0}
# With the microphone beside a vibrator, `yokelab rig` measures the audio round-trip latency, and corrects for it.
# round_trip: {audio: default, latency_s: null}

# A marker for each stimulus and response, for EEG or other physiology: by serial, parallel or lsl.
# markers: {lsl: yokelab}

# Masking noise in headphones, so that the vibrators are inaudible. It needs its own output lines.
# noise: {audio: USB, lines: [1, 2], level: 0.05}

# A real bottle, with two LEDs, a start switch and a position tracker.
# off_screen:
#   light.left: {serial: /dev/ttyACM0, line: 3}
#   light.right: {serial: /dev/ttyACM0, line: 4}
#   target: {serial: /dev/ttyACM0, line: 5}     # a lamp or shutter glasses that reveal the bottle
#   start: null
#   hand: null
# signals:
#   start_switch: {serial: /dev/ttyACM0, field: 1}
#   reach_cm: {serial: /dev/ttyACM0, field: 2, zero: 0, scale: 1}
# prepare: [orientation]
