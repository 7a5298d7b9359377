"""The sentences of the participant's page. JavaScript reads them by key from `config.texts`."""

from ..session.config import SessionConfig

_SHARED_PHRASES = {"consent", "agree", "decline", "declined", "back", "next"}
"""The fields of `Phrases` that the page shows too."""

TEXTS = {
    # The page
    "consent_heading": "Information about this study",
    "read_again": "Read the information again",
    "loading": "The study is loading. This may take a minute.",
    "welcome_back": "Welcome back. After a short check of your device, you will continue where you stopped.",
    "ready": (
        "Everything is ready. Please turn off notifications, and stay on this page until the study ends."
    ),
    "start": "Start",
    "typing_field": "Your answer",
    "pause_heading": "The study is paused",
    "focus_lost": "The study runs only while it fills the screen. Your earlier answers are safe.",
    "viewport_changed": (
        "The zoom, the orientation or the screen has changed, so things would have the wrong size. "
        "Please undo the change, or measure the screen again."
    ),
    "resume": "Continue",
    "recalibrate": "Measure the screen again",
    "offline": "There is no connection. Your answers are kept, and will be sent when it returns.",
    "uploading": "Your answers are being sent. Please keep this page open.",
    "end_heading": "Thank you",
    "stored": "Your answers have been stored. You may close this page.",
    "stored_with_code": "Your answers have been stored. This is your completion code:",
    "stored_with_link": "Your answers have been stored. Please confirm your participation with this link.",
    "completion_link": "Confirm my participation",
    # The calibration of a screen
    "card_heading": "Measure your screen",
    "card_introduction": (
        "This study needs the size of your screen. Please take a bank card, or another card of that "
        "size. It serves only as a ruler, and nothing on it is read.\n\nThe page will now fill the screen."
    ),
    "card_first": "Hold the card against the screen, and enlarge the rectangle until both are equally wide.",
    "card_second": "Once more, to be sure: shrink the rectangle until it is as wide as the card.",
    "card_slider": "Width of the rectangle",
    "card_mismatch": "The two sizes were not the same. Please match the card again, as exactly as you can.",
    "card_implausible": "That size cannot be right. Please match the long side of the card (8.56 cm).",
    "needs_landscape": (
        "The page must fill the screen, without a change of zoom. Please hold a phone or a tablet sideways."
    ),
    "skip_calibration": "Skip in this demo",
    # A headset
    "headset_heading": "Align the table",
    "headset_introduction": (
        "Please sit at an empty table in a bright room, and put the controllers aside. In virtual reality, "
        "you will rest both hands on the table for a moment. You will then return to this page."
    ),
    "headset_retry": (
        "The table could not be aligned. Please turn on hand tracking in the headset's settings, allow this "
        "page to use it, and put the controllers aside."
    ),
    "enter_headset": "Enter virtual reality",
    "in_headset": "The study is running in virtual reality.",
    "left_headset": "You have left virtual reality. Your earlier answers are safe.",
    "align_hands": (
        "Lay both hands flat on the real table, side by side and equally far from its edge, each in front "
        "of its shoulder or a little further out. Keep them still. You will not see them."
    ),
    "rest_hand": (
        "The study is paused. Rest your hands on the table, uncovered and apart, and keep them still."
    ),
    "index_pinch": "pinch the thumb and index finger, or pull the trigger",
    "middle_pinch": "pinch the thumb and middle finger, or press the grip button",
    "needs_headset": "This study needs a VR headset. Please open the link in the browser of one.",
    "needs_hand_tracking": "This study needs hand tracking, which this headset or its browser lacks.",
    # Refusals and errors of the page
    "needs_javascript": "This study needs JavaScript. Please enable it, and reload the page.",
    "insecure_page": "This study needs a secure address that begins with https. Please tell the researchers.",
    "unsupported_browser": (
        "This browser cannot run the study. Please use a recent version of Chrome, Edge, Firefox or Safari."
    ),
    "coarse_clock": "A privacy setting makes this browser's clock too coarse. Please use another browser.",
    "needs_computer": "This study needs a computer with a keyboard. Please open the link on one.",
    "needs_touch_screen": "This study needs a touch screen. Please open the link on a phone or a tablet.",
    "screen_too_small": "We are sorry: this screen is too small for the study. Please use a larger one.",
    "second_tab": "This study is already open in another tab or window. Please continue there.",
    "full": "We are sorry: this study has all the participants that it needs. Thank you for your interest.",
    "duplicate": (
        "You have already begun or completed this study. To continue, open the link in the browser in "
        "which you began."
    ),
    "missing_id": "This link is incomplete. Please open the study from the site on which you signed up.",
    "upload_rejected": "We are sorry: your answers could not be stored. Please tell the researchers.",
    "error_heading": "Something went wrong",
    "error": "Please reload the page to continue. If this happens again, send the researchers this message:",
    "reload": "Reload",
    # The server
    "not_eligible": "This part of the study is only for people who have completed the previous part.",
    "shared_question": "Someone began this study on this device, and has not finished it. Was that you?",
    "shared_resume": "Yes, continue my session",
    "shared_restart": "No, I am a new participant",
    # The tests of vibrators, headphones and the microphone
    "devices_heading": "Check your devices",
    "prepare_audio": "Please connect the vibrators, attach them as you were told, and turn up the volume.",
    "prepare_phone": (
        "Please hold your phone in your hand. Turn vibration on, and turn off silent mode, Do Not Disturb "
        "and the battery saver."
    ),
    "prepare_headphones": "Please put on wired headphones, and set a comfortable volume.",
    "prepare_microphone": (
        "You will answer by speaking. Please sit in a quiet room, and allow this page to use the microphone. "
        "Nothing from this check is kept."
    ),
    "prepare_left_controller": "Please hold the left controller in your left hand.",
    "prepare_right_controller": "Please hold the right controller in your right hand.",
    "prepare_both_controller": "Please hold one controller in each hand.",
    "checking_audio": "The sound is being checked.",
    "count_touches": "Count only the vibrations that you feel here: {site}",
    "count_left": "Count only the tones in your left ear.",
    "count_right": "Count only the tones in your right ear.",
    "count_left_controller": "Count only the vibrations of the left controller.",
    "count_right_controller": "Count only the vibrations of the right controller.",
    "count_question": "How many did you count?",
    "touch_retry": "That was not the number. Please check the vibration, and try once more.",
    "sound_retry": (
        "That was not the number. Please check the volume and that each earpiece is on the correct ear, "
        "and try once more."
    ),
    "voice_ready": "Next, please stay silent for a few seconds. Then read some words aloud.",
    "voice_retry": "Your voice was too faint. Please move closer to the microphone, and try again.",
    "voice_silence": "Please stay silent.",
    "voice_speech": "Read aloud, in your normal voice: one, two, three, four, five.",
    # Refusals of devices
    "needs_vibration": "This study needs a phone that can vibrate. Please open it in Chrome on Android.",
    "needs_microphone": "This study needs a microphone. Please allow the use of one, and reload the page.",
    "too_few_audio_channels": (
        "This study needs a sound device with more channels. Please connect it, select it as the output and "
        "reload the page."
    ),
    "audio_timing_unknown": "This browser cannot time sounds exactly enough. Please use Chrome or Edge.",
    "audio_latency_too_long": (
        "The sound on this device is delayed too much. Please disconnect any wireless sound device, and "
        "reload the page."
    ),
    "touch_test_failed": "We are sorry: this device does not deliver the vibrations that the study needs.",
    "sound_test_failed": "We are sorry: this device does not deliver a separate sound to each ear.",
    "voice_test_failed": "We are sorry: this microphone cannot tell your voice from the background noise.",
    "device_changed": "A device was plugged in or unplugged during the check. Please reload the page.",
}


def translate_texts(session_config: SessionConfig) -> dict[str, str]:
    """Return `config.texts`: `TEXTS` in the session's language, and the phrases that the page shares."""
    texts = {key: session_config.translate_text(text) for key, text in TEXTS.items()}
    return texts | session_config.phrases.model_dump(include=_SHARED_PHRASES)
