# The rubber-hand illusion as most labs run it: two long trials, with proprioceptive drift and a questionnaire.
# The items are yokelab's. For the published ones, see Botvinick and Cohen (1998), Nature 391, 756, and
# Longo et al. (2008), Cognition 107, 978.
version: 1
name: rhi-classic
paradigm: rhi

rhi:
  hand: left
  offset_cm: 15
  duration_s: 90
  stroke_interval_s: 2
  stroke_jitter_s: 0.4        # so that the next stroke is unpredictable
  sync_delay_s: [0, 0]
  async_delay_s: [0.5, 0.9]
  probes: 3
  onset_button: false         # true asks for a key press at the onset of the illusion
  scale: [-3, 3]              # or such as [1, 7], or analogue, or yes_no
  shuffle_items: true
  items:                      # each name is a column, and so is the mean of each `about`
    - {name: own_mine, about: ownership, text: The hand that I saw seemed to be my own.}
    - {name: own_body, about: ownership, text: That hand seemed to be a part of me.}
    - {name: own_harm, about: ownership, text: Whatever happened to that hand seemed to happen to me.}
    - {name: own_foreign, about: ownership, text: That hand stayed a thing apart from my body., reversed: true}
    - {name: touch_place, about: referral, text: The touch seemed to come from the place where I saw it.}
    - {name: touch_cause, about: referral, text: What I saw seemed to make the touch that I felt.}
    - {name: touch_single, about: referral, text: The seen and the felt stroke seemed to be one event.}
    - {name: control_three, about: control, text: I seemed to have three hands.}
    - {name: control_size, about: control, text: My hidden hand seemed to change its size.}
    - {name: control_nowhere, about: control, text: The touch seemed to come from somewhere above the table.}

design:
  factors:
    position: [right]         # towards the midline, for a left hand
    stimulation: [sync, async]
  order: latin_square         # every other subject begins with async

agent:
  model: embodied

simulation:
  subjects: 24
