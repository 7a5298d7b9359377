import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from safetensors.torch import save_file

from yokelab.agent.vision.decoder import Decoder
from yokelab.agent.vision.networks import build_decoder, build_encoder
from yokelab.agent.vision.numpy_decoder import NumpyDecoder
from yokelab.agent.vision.training import compute_learning_rate, train_decoder
from yokelab.agent.vision.weights_file import (
    METADATA_KEY,
    TrainingConfig,
    WeightsMetadata,
    find_builtin_weights,
    read_weights_metadata,
)
from yokelab.paradigms import Arm, Camera, InputError
from yokelab.paradigms.render import Renderer
from yokelab.runner import check, load_protocol, train

RENDER = Renderer(Arm(), Camera()).render


def test_build_decoder_matches_published_size_and_schedule():
    import torch

    with torch.device("meta"):
        decoder = build_decoder("published")
        assert round(sum(weights.numel() for weights in decoder.parameters()), -5) == 9_000_000
        assert build_encoder("published")(decoder(torch.zeros(3, 2))).shape == (3, 4)
    config = TrainingConfig(schedule="published", epochs=800, poses=8000, seed=0)
    assert [compute_learning_rate(config, epoch) for epoch in (0, 19.9, 40)] == pytest.approx(
        [1e-3, 1e-3, 9.025e-4]
    )


@pytest.mark.parametrize(
    ("protocol", "arm_model", "model", "max_error_fraction"),
    [
        ("rhi", "simple", "decoder", 0.01),
        ("rhi", "simple", "vae", 0.1),
        ("rhi-rood2020", "simple", "decoder", 0.01),
        ("rhi-rood2020", "simple", "vae", 0.1),
        ("rhi-rood2020", "rood2020", "decoder", 0.02),
        ("rhi-rood2020", "rood2020", "vae", 0.1),
    ],
)
def test_find_builtin_weights_are_small_and_predict_new_poses(protocol, arm_model, model, max_error_fraction):
    body = load_protocol(protocol, {"rhi.camera.arm_model": arm_model}).situation.body
    path, poses = find_builtin_weights(model, body.camera), np.random.default_rng(7).uniform(-45, 45, (20, 2))
    images = Renderer(body.arm, body.camera).render(poses)
    decoder, metadata = Decoder(path), read_weights_metadata(path)
    predicted = [decoder.linearize_by_differences(tuple(pose))[0] for pose in poses.tolist()]
    assert np.mean((np.array(images) / 255 - predicted) ** 2) < max_error_fraction * metadata.mean_image_mse
    assert path.stat().st_size < 3e6
    assert (metadata.recipe.visual_model, metadata.recipe.poses) == (model, 8000)


@pytest.mark.integration
def test_train_decoder_resumes_to_identical_weights(tmp_path):
    config = TrainingConfig(visual_model="vae", epochs=2, poses=20, seed=0)
    train_decoder(config, RENDER, tmp_path / "whole.safetensors")

    def raise_after_first_epoch(epochs_done):
        if epochs_done > 1:
            raise KeyboardInterrupt

    output_path, progress_values = tmp_path / "cut.safetensors", []
    with pytest.raises(KeyboardInterrupt):
        train_decoder(config, RENDER, output_path, raise_after_first_epoch)
    assert not output_path.exists()
    with pytest.raises(InputError, match="unfinished training"):
        check("rhi", {"agent.parameters.weights": output_path.with_suffix(".checkpoint")})
    with pytest.raises(InputError, match="other settings"):
        train_decoder(config.model_copy(update={"seed": 1}), RENDER, output_path)
    train_decoder(config, RENDER, output_path, progress_values.append)
    assert min(progress_values) > 1
    uninterrupted, resumed = load_file(tmp_path / "whole.safetensors"), load_file(output_path)
    assert all((uninterrupted[name] == resumed[name]).all() for name in uninterrupted)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.safetensors", "whole.safetensors"]


def test_train_matches_protocol_and_never_overwrites_weights(tmp_path):
    protocol = tmp_path / "wide.yaml"
    protocol.write_text(
        "version: 1\nparadigm: rhi\nrhi: {camera: {field_of_view_deg: 100}}\n"
        "agent: {parameters: {weights: wide.safetensors}}\n"
    )
    train(tmp_path / "wide.safetensors", protocol=protocol, epochs=1, poses=10)
    assert check(protocol).protocol.parameters.weights == tmp_path / "wide.safetensors"
    with pytest.raises(InputError, match="exists already"):
        train(tmp_path / "wide.safetensors", epochs=1, poses=10)


def test_read_weights_metadata_rejects_non_safetensors_file(tmp_path):
    (tmp_path / "model.pt").write_bytes(b"not safetensors")
    with pytest.raises(InputError, match=r"model\.pt: cannot be read"):
        check("rhi", {"agent.parameters.weights": tmp_path / "model.pt"})


@pytest.mark.parametrize("size", ["compact", "published"])
def test_numpy_decoder_matches_torch_decoder(tmp_path, size):
    torch.manual_seed(0)
    network = build_decoder(size)
    for weight in network.parameters():
        if weight.ndim > 1:
            torch.nn.init.kaiming_normal_(weight)
    config = TrainingConfig(size=size, epochs=1, poses=10, seed=0)
    metadata = WeightsMetadata(recipe=config, epochs_done=1, training_s=0, validation_mse=0, mean_image_mse=0)
    save_file(network.state_dict(), tmp_path / "weights", {METADATA_KEY: metadata.model_dump_json()})
    expected, _ = Decoder(tmp_path / "weights").linearize_by_differences((20.0, -30.0))
    (image,) = NumpyDecoder(tmp_path / "weights").predict_images(np.array([(20.0, -30.0)]))
    assert np.abs(image - expected).max() < 1e-3 * np.ptp(expected)
