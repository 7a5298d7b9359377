# Fitted to agent data.
# With so few subjects, the intervals hold for these subjects alone.
# With under 100 trials a subject, the estimates are biased and their intervals too narrow, most of all for the threshold and the non-decision time.
# threshold is at a bound (0.015 to 0.225) for 002.
version: 1
name: acce-fitted
paradigm: acce
seed: 0
acce:
  hand: right
  distance_cm: 30.0
  onset_cm: 1.0
  contact_cm: 1.0
  bottle_cm:
  - 5.0
  - 12.0
  foreperiod_s:
  - 0.0
  - 0.02
  early_s: 0.25
  stimulation_s: 0.2
  anticipation_s: 0.1
  response_timeout_s: 2.5
  movement_timeout_s: 4.0
  start_timeout_s: 20.0
  cursor_offset_cm: 0.0
  cursor_turn_deg: 0.0
  feedback:
    duration_s: 0.8
    correct: Correct
    wrong: That was the other finger
    miss: Please answer sooner
    early: Wait for the vibration
    false_start: Stay at the start until the bottle appears
    no_movement: Please reach for the bottle sooner
design:
  factors:
    orientation:
    - upright
    distractor:
    - left
    - right
    finger:
    - thumb
    - index
    soa:
    - early
    - onset
    - midway
  repetitions: 2
  blocks: 1
  block_by:
  break_s: 30.0
  practice:
    trials: 0
    accuracy: 0.75
    rounds: 3
  order: shuffle
  max_run: 4
  repeat_void: 2
agent:
  model: free_energy
  parameters:
    non_decision_s: 0.3563794148266525
    planning_s: 0.29522613079769333
    planning_variability: 0.15823055129164093
    position_precision: 2.0
    goal_precision: 0.24534090897226676
    tactile_precision: 0.26823674059182023
    visual_precision: 0.26823674059182023
    integration: 0.1131646684147231
    threshold: 0.20486114924733018
    mapping_curvature: 0.0
    offset_tolerance_cm: 4.0
    turn_tolerance_deg: 30.0
  spread:
    tactile_precision: 0.11683286329052887
    threshold: 0.0
    non_decision_s: 0.0
    planning_s: 0.0984891230627284
    goal_precision: 0.20284735909051083
simulation:
  subjects: 2
  step_s: 0.01
  trace_hz: 0.0
  unity:
sitting:
  consent:
  - "You are invited to take part in a study of how people perceive their own body.\n\
    \nTaking part is your choice. You may take a break or stop at any time, without
    giving a reason. Your answers are stored under a code, not under your name. If
    you answer aloud, your voice is recorded, and the recordings are kept apart from
    the other data.\n\nPlease ask the experimenter if anything is unclear."
  questions:
    handedness:
      text: Which hand do you mostly use?
      options:
        left: Left
        right: Right
        ambidextrous: Both alike
      low: 0
      high: 999
      optional: false
    age:
      text: How old are you, in years?
      options: {}
      low: 1
      high: 120
      optional: true
    sex:
      text: What is your sex?
      options:
        female: Female
        male: Male
        other: Other
      low: 0
      high: 999
      optional: true
  instructions:
  - Bring your hand to the start and wait there. As soon as the bottle appears, 
    reach for it in one smooth movement.
  - If the bottle is upright, grasp it with your thumb up. If it is upside down,
    turn your hand and grasp it with your thumb down.
  - At some moment your thumb or your index finger will vibrate. Report which 
    one, as quickly and accurately as you can, and finish the reach. Watch the 
    bottle, but ignore its lights.
  debrief:
  - "That was all. Thank you for taking part.\n\nThe study asks how the brain joins
    sight and touch into a sense of the body. The experimenter will gladly answer
    your questions."
  words:
    thumb: Thumb
    index: Index finger
  phrases:
    proceed: Press the space bar or click to go on.
    consent: Do you agree to take part?
    agree: I agree
    decline: I do not agree
    declined: Nothing about you has been stored. Thank you for coming.
    skip: I prefer not to say
    choose: Click your answer, or choose it with the arrow keys and press the 
      space bar.
    number: Type the number and press Enter.
    number_skip: If you prefer not to say, only press Enter.
    locate: Move the line with the mouse or the arrow keys. Then click, or press
      the space bar.
    keys: 'Answer with these keys:'
    speak: 'Answer aloud, with one of these words:'
    pointer: The hand follows the pointer. Move back to start, forward to reach,
      and sideways to turn it.
    silence: Please be silent for a moment.
    voice: Please say any word, to test the microphone.
    practice: First, some practice.
    practice_again: Let us practise once more.
    practice_failed: Please call the experimenter.
    begin: The experiment begins here.
    rest: Take a break.
    paused: Paused.
    wait: Please wait for the experimenter.
    right: Correct
    wrong: Wrong
    touch: Touch
  font:
  between_trials_s: 0.5
analysis:
  exclusions:
    rt_min_s: 0.15
    rt_max_s:
    rt_sd:
    min_accuracy:
  models: {}
