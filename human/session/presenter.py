"""Presentation of the pages, questions and breaks outside the trials."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from ...paradigms.declaration import Declaration, Level, format_level
from ..display import Drawable, InputEvent
from ..errors import DeviceError
from ..rig import CONTINUE_KEY, NO_WORD_KEY, list_response_options
from .config import DemographicQuestion, PicturePage
from .context import FlowContext
from .entries import EntryForm
from .forms import HINT_COLOR, INPUT_LOCKOUT_S, ChoiceForm, Form, NumberForm, make_page
from .scene import Scene
from .steps import Flow, NotifyExperimenter, SetMasking

_VOICE_TEST_TIMEOUT_S = 20.0
_MAX_WORD_DURATION_S = 2.0
_SPEECH_POLL_INTERVAL_S = 0.01
_FEEDBACK_DURATION_S = 0.8


class InstructionPresenter:
    """The flows of the pages, questions, breaks and device checks before, between and after the trials."""

    def __init__(self, context: FlowContext, scene: Scene) -> None:
        self.context = context
        self.scene = scene
        self.session_config = scene.session_config
        self.phrases = scene.session_config.phrases

    def run_form(self, form: Form) -> Flow[float]:
        """Present `form` until it is answered and return the answer. The autopilot answers 0."""
        context = self.context
        context.queue_commands(SetMasking(False))

        def present_form() -> Flow[list[InputEvent]]:
            return context.present_frame(form.get_drawables(), form.offered_keys)

        yield from present_form()
        form.start_input(context.frame_onset)
        while not (answer := form.process_events((yield from present_form()))):
            if context.is_scripted and context.time > form.open_time + 2 * INPUT_LOCKOUT_S:
                context.inject_events(form.simulate_answer(0, context.time))
        return answer[1]

    def show_pages(self, *pages: str | PicturePage) -> Flow[None]:
        """Present each of `pages` until the participant confirms it."""
        for page in pages:
            yield from self.run_form(make_page(self.context, self.scene, page))

    def review_entries(self) -> Flow[bool]:
        """Let the experimenter review the trial's entries, and return whether one was corrected."""
        drawables = [self.scene.make_label(self.phrases.wait)]
        return bool((yield from self.run_form(EntryForm(self.context, self.scene, None, drawables))))

    def wait_for_note(self) -> Flow[None]:
        """Wait until the experimenter has finished any open note."""
        while self.context.note_editor.is_open:
            yield from self.context.present_frame([self.scene.make_label(self.phrases.wait)])

    def ask_choice(self, text: str, labels: Sequence[str]) -> Flow[int]:
        """Present `labels` as buttons and return the index of the selected one."""
        return int((yield from self.run_form(ChoiceForm(self.context, self.scene, text, labels))))

    def request_consent(self, records_voice: bool) -> Flow[bool]:
        """Return whether the participant consents, or True if the protocol has no consent pages."""
        if not self.session_config.consent:
            return True
        yield from self.show_pages(*self.session_config.get_consent_pages(records_voice))
        declined = yield from self.ask_choice(
            self.phrases.consent, [self.phrases.agree, self.phrases.decline]
        )
        if declined:
            yield from self.show_pages(self.phrases.declined)
        return not declined

    def ask_demographics(self) -> Flow[dict[str, str | int | None]]:
        """Ask each of `sitting.questions` and return the answers, with None for a skipped question."""
        answers = {}
        for name, question in self.session_config.questions.items():
            answers[name] = yield from self._ask_question(question)
        return answers

    def _ask_question(self, question: DemographicQuestion) -> Flow[str | int | None]:
        if question.options:
            labels = [*question.options.values(), *([self.phrases.skip] if question.optional else [])]
            return [*question.options, None][(yield from self.ask_choice(question.text, labels))]
        number = yield from self.run_form(
            NumberForm(
                self.context, self.scene, question.text, (question.low, question.high), question.optional
            )
        )
        return None if math.isnan(number) else int(number)

    def show_instructions(self, declaration: Declaration) -> Flow[None]:
        """Present the protocol's instructions, then the pointer and response instructions for this rig."""
        rig = self.context.rig
        options = list_response_options(declaration)
        translate_word = self.session_config.translate_word
        yield from self.show_pages(*self.session_config.get_instructions(declaration))
        body, phrases = self.scene.body, self.phrases
        if body.is_planar_hand:
            hand = phrases.left_hand if body.side == "left" else phrases.right_hand
            yield from self.show_pages(
                f"{hand}\n\n{phrases.planar_pointer}" if rig.uses_pointer(body) else hand
            )
        elif rig.uses_pointer(body):
            yield from self.show_pages(phrases.pointer)
        if options and rig.microphone:
            yield from self.show_pages("\n".join([self.phrases.speak, "", *map(translate_word, options)]))
        elif options:
            keys = [
                f"{translate_word(option)}:  {self._format_key_label(str(rig.keys[option]))}"
                for option in options
            ]
            if not self.context.has_keyboard:
                keys = self.scene.describe_responses([*map(translate_word, options)])
            yield from self.show_pages("\n".join([self.phrases.keys, "", *keys]))

    def _format_key_label(self, key: str) -> str:
        arrows = {"left": "←", "right": "→", "up": "↑", "down": "↓"}
        return arrows.get(key) or self.session_config.translate_word(key).upper()

    def run_break(self, duration_s: float) -> Flow[None]:
        """Present a break of at least `duration_s` seconds, which the participant ends."""
        yield from self.context.flush_commands(SetMasking(False))
        end_time = self.context.time + duration_s
        text = self.scene.make_label(self.phrases.rest, 0.04, 0.8)
        while (remaining_s := end_time - self.context.time) > 0:
            yield from self.context.present_frame(
                [text, self.scene.make_label(str(math.ceil(remaining_s)), -0.15, color=HINT_COLOR)]
            )
        yield from self.show_pages(self.phrases.rest)

    def prepare_trial(self, cell: Mapping[str, Level]) -> Flow[None]:
        """Handle a pause request, prompt for any manual setup and wait for the intertrial interval."""
        context = self.context
        if context.pause_requested:
            context.queue_commands(SetMasking(False))
            yield from self.wait_for_experimenter("Paused.", f"{self.phrases.paused}\n{self.phrases.wait}")
            context.pause_requested = False
        context.queue_commands(SetMasking(True))
        if context.rig.prepare:
            setup_description = ", ".join(
                f"{factor} {format_level(cell[factor])}" for factor in context.rig.prepare
            )
            yield from self.wait_for_experimenter(f"Set up: {setup_description}.", self.phrases.wait)
        yield from context.present_for([], self.session_config.between_trials_s)
        yield from self.wait_for_note()

    def wait_for_experimenter(
        self, instruction: str, text: str, is_resolved: Callable[[], bool] = lambda: False
    ) -> Flow[None]:
        """Show `text` to the participant until the experimenter continues or `is_resolved` returns True.

        Only the experimenter gets `instruction`, and the keys that continue.
        """
        yield from self.context.flush_commands(
            NotifyExperimenter(f"{instruction} To continue, {self.context.describe_chord('Enter')}.")
        )
        drawables = [self.scene.make_label(text)]
        yield from self._wait_for_chord([CONTINUE_KEY], self.context.time, drawables, is_resolved)

    def wait_for_recorder(self) -> Flow[None]:
        """Wait until the LSL marker stream has a consumer or the experimenter continues without one."""
        context = self.context
        if context.input.is_recorder_missing and not context.is_scripted:
            yield from self.wait_for_experimenter(
                "No program receives the LSL markers. The session waits until the recorder starts.",
                self.phrases.wait,
                lambda: not context.input.is_recorder_missing,
            )

    def ask_word_code(self, options: Iterable[str], onset: float) -> Flow[str | None]:
        """Return the option that the experimenter codes by chord after `onset`, or None for no word."""
        words = {str(self.context.rig.keys[option]): option for option in options}
        keys = ", ".join(f"{key} for {option}" for key, option in words.items())
        yield from self.context.flush_commands(
            NotifyExperimenter(f"Code the word: {self.context.describe_chord(keys)}, {NO_WORD_KEY} for none.")
        )
        return words.get((yield from self._wait_for_chord([*words, NO_WORD_KEY], onset, [])))

    def _wait_for_chord(
        self,
        keys: Sequence[str],
        start_time: float,
        drawables: Sequence[Drawable],
        is_resolved: Callable[[], bool] = lambda: False,
    ) -> Flow[str]:
        """Return the one of `keys` that the experimenter enters in a chord that begins after `start_time`.

        Every wait of the experimenter goes through this method. It returns the first of `keys` if
        `is_resolved` returns True, or after one frame if the autopilot is running.
        """
        context = self.context
        while (
            chord := context.chord_detector.latest_chord
        ).start_time <= start_time or chord.key not in keys:
            yield from context.present_frame(drawables)
            if context.is_scripted or is_resolved():
                return keys[0]
        return chord.key

    def show_feedback(self, correct: bool) -> Flow[None]:
        """Show whether the spoken response was `correct`."""
        text = self.phrases.right if correct else self.phrases.wrong
        yield from self.context.present_for([self.scene.make_label(text, size=1.2)], _FEEDBACK_DURATION_S)

    def wait_for_word_end(self) -> Flow[None]:
        """Wait until the current word has been spoken, so that its recording is complete.

        No frames are presented here, so the session cannot be aborted before the trial is stored.
        """
        context = self.context
        deadline = context.time + _MAX_WORD_DURATION_S
        while context.input.is_speaking and context.time < deadline:
            yield from context.flush_commands(delay_s=_SPEECH_POLL_INTERVAL_S)

    def play_interference(self) -> Flow[None]:
        """Play the masking noise and pulse each vibrator. None of these may trigger the voice key."""
        context = self.context
        drawables = [self.scene.make_label(self.phrases.silence)]
        context.queue_commands(SetMasking(True))
        yield from context.present_for(drawables, 0.5)
        for output in context.rig.touch.values():
            context.send_pulse(output, context.time, 0.3)
            yield from context.present_for(drawables, 0.6)

    def check_voice_key(self) -> Flow[None]:
        """Raise a `DeviceError` if the rig's own sounds trigger the voice key, or speech does not."""
        context = self.context
        if not (context.has_voice_key and context.has_experimenter):  # A browser tests it before consent.
            return
        for _ in range(3):
            context.voice_onsets.clear()
            yield from self.play_interference()
            if not context.voice_onsets and not context.input.is_speaking:
                break
        else:
            raise DeviceError(
                "The masking noise, a vibrator or the room triggers the voice key. Move the microphone near "
                "the mouth and away from them, and run `yokelab rig` to set its threshold."
            )
        deadline = context.time + _VOICE_TEST_TIMEOUT_S
        drawables = [self.scene.make_label(self.phrases.voice)]
        while not context.voice_onsets:
            yield from context.present_frame(drawables)
            if context.time > deadline:
                raise DeviceError(
                    f"The voice key detected no speech within {_VOICE_TEST_TIMEOUT_S:g} s. Check that the "
                    "microphone is not muted, and run `yokelab rig` to set microphone.threshold."
                )
