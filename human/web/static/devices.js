/** The vibrators, loudspeakers and microphone of the page. Their Python side is `human/web/devices.py`. */

/** @import {Config, Display} from "./types.js" */
/** @import {Prompts} from "./device_tests.js" */

import { countOutputChannels, openAudio } from "./audio.js";
import { runCountingTest, testAudioClock, testMicrophone } from "./device_tests.js";
import { openHaptics } from "./haptics.js";
import { canReadTracks, openMicrophone } from "./microphone.js";
import { showDialog } from "./ui.js";

/** @typedef {Awaited<ReturnType<typeof openAudio>>} Audio */
/** @typedef {Awaited<ReturnType<typeof openMicrophone>>} Microphone */

const INACTIVITY_POLL_MS = 100;
const DEVICE_POLL_MS = 2000;

/** What the devices have reported since the previous frame. */
export class DeviceReport {
  /** @type {[number, number][]} The ID of each pulse that has started, with its time. */
  starts = [];
  /** The number of vibrations that an inactive display has suppressed. */
  faultCount = 0;
  /** @type {string | null} */
  failure = null;

  /** @param {string} reason */
  fail(reason) {
    this.failure ??= reason;
  }
}

/**
 * Return null, or the key of the text that says why this device cannot present the study.
 * @param {Config} config
 */
export async function isSupported({ requirements }) {
  if (requirements.touch === "phone" && !("vibrate" in navigator)) return "needs_vibration";
  if (requirements.audio_line_count) {
    if (!(window.AudioWorkletNode && "outputLatency" in AudioContext.prototype))
      return "audio_timing_unknown";
    if ((await countOutputChannels()) < requirements.audio_line_count) return "too_few_audio_channels";
  }
  if (!requirements.microphone) return null;
  if (!canReadTracks()) return "audio_timing_unknown";
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.some(({ kind }) => kind === "audioinput") ? null : "needs_microphone";
}

/**
 * Return the devices, which `runTests` must test before they are attached.
 * @param {Config} config
 * @param {import("./haptics.js").HapticHost} initialHost The host of the haptics until `attach` is called.
 */
function createDevices(config, initialHost) {
  const { requirements, texts } = config;
  const report = new DeviceReport();
  let host = initialHost;
  const hasHaptics = requirements.touch === "phone" || requirements.touch === "controller";
  const haptics = hasHaptics ? openHaptics(requirements, report, () => host) : undefined;
  /** @type {Audio | undefined} */
  let audio;
  /** @type {Microphone | undefined} */
  let microphone;
  /** @type {number[]} */
  const timers = [];
  /** @type {Record<string, number>} */
  const info = {};

  /** @param {any[]} commands */
  function execute(commands) {
    for (const command of commands) (command.type === "vibrate" ? haptics : audio)?.execute(command);
  }

  /** Execute `commands`, whose times count from now. @param {any[]} commands */
  function startCommands(commands) {
    const now = commands.at(-1).type === "play" ? audio?.readClock().current_time : performance.now() / 1000;
    execute(commands.map((command) => ({ ...command, time: command.time + now })));
  }

  function stopDevices() {
    haptics?.stop();
    audio?.stop();
    microphone?.popChunks();
  }

  /** Fill `info`, and return null or the key of the refusal. */
  async function runTests() {
    const testsTouch = requirements.touch_sites.length > 0 && requirements.touch !== "controller";
    if (!(testsTouch || requirements.audio_line_count || requirements.microphone)) return null;
    const hints = [
      testsTouch && texts[`prepare_${requirements.touch}`],
      requirements.sound_lines.length && texts.prepare_headphones,
      requirements.microphone && texts.prepare_microphone,
    ];
    const text = hints.filter(Boolean).join("\n\n");
    await showDialog({ heading: texts.devices_heading, text, buttons: [texts.next] });
    // The microphone opens first, because that may change the output's latency.
    if (requirements.microphone) {
      microphone = await openMicrophone(report).catch(() => undefined);
      if (!microphone) return "needs_microphone";
    }
    if (requirements.audio_line_count) {
      audio = await openAudio(report);
      const result = await testAudioClock(config, audio);
      if (result.refusal) return result.refusal;
      Object.assign(info, result.info, { sample_rate_hz: audio.sampleRateHz });
    }
    if (audio || microphone) {
      // The system may switch to a device that was not tested.
      navigator.mediaDevices.ondevicechange = () => report.fail("A device was plugged in or unplugged.");
      // On Linux, Chromium notices some changes only when it lists the devices.
      timers.push(window.setInterval(() => navigator.mediaDevices.enumerateDevices(), DEVICE_POLL_MS));
    }
    if (requirements.sound_lines.length && !(await runCountingTest(config, "sound", startCommands, audio))) {
      return "sound_test_failed";
    }
    if (testsTouch && !(await runCountingTest(config, "touch", startCommands, audio)))
      return "touch_test_failed";
    if (microphone) {
      const result = await testMicrophone(config, microphone, startCommands, audio);
      if (result.refusal) return result.refusal;
      Object.assign(info, result.info);
    }
    return report.failure && "device_changed";
  }

  return {
    info,
    runTests,
    startCommands,
    execute,

    /**
     * Silence the outputs and discard the microphone's audio whenever `display` is inactive.
     * @param {Display} display
     */
    attach(display) {
      host = display;
      report.starts.length = 0;
      microphone?.popChunks();
      timers.push(window.setInterval(() => display.isActive() || stopDevices(), INACTIVITY_POLL_MS));
    },

    readInput() {
      if (!(audio || haptics || microphone)) return undefined;
      const chunks = microphone?.popChunks();
      const clock = audio?.readClock() ?? null;
      const { starts, faultCount, failure } = report;
      Object.assign(report, { starts: [], faultCount: 0 });
      return { clock, starts, fault_count: faultCount, failure, chunks };
    },

    close() {
      timers.forEach(clearInterval);
      stopDevices();
      microphone?.close();
      return audio?.close();
    },
  };
}

/**
 * Test every device apart from controllers, and return the open devices or a refusal.
 * @param {Config} config
 */
export async function testDevices(config) {
  const devices = createDevices(config, { isActive: () => !document.hidden });
  const refusal = await devices.runTests();
  if (refusal) devices.close();
  return refusal ? { refusal } : devices;
}

/**
 * Test the haptics of the controllers in an open XR session, and return null or the key of the refusal.
 * @param {Config} config
 * @param {() => Iterable<XRInputSource>} getInputSources
 * @param {Prompts} prompts Dialogs that are visible in the headset, with 7 buttons.
 */
export async function testControllers(config, getInputSources, prompts) {
  const { requirements, texts } = config;
  if (requirements.touch !== "controller" || !requirements.touch_sites.length) return null;
  const [{ line }, secondSite] = requirements.touch_sites;
  const hands = secondSite ? "both" : ["left", "right"][line - 1];
  await prompts.showDialog({ text: texts[`prepare_${hands}_controller`], buttons: [texts.next] });
  const { startCommands } = createDevices(config, { isActive: () => true, getInputSources });
  return (await runCountingTest(config, "touch", startCommands, undefined, prompts))
    ? null
    : "touch_test_failed";
}
