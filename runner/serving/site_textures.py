"""The images that a browser draws: hands, tools, the block, image files and the pictures of pages."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...human.desktop.textures import render_texture
from ...human.display import Drawable, Hand, SceneObject
from ...human.media import encode_picture, encode_png
from ...human.session.tool_animation import ToolAnimation
from ...human.web.drawables import get_texture_key
from ...support.errors import InputError
from .web_study import WebStudy

_PIXELS_PER_CM = 32


def render_textures(study: WebStudy) -> dict[str, tuple[bytes, dict[str, object]]]:
    """Return the PNG file and the geometry of each texture that `study` can show, by its key."""
    files = {get_texture_key(image): image.file for rendered in study.renderings for image in rendered.images}
    for name, picture in study.instruction_pictures.items():
        file = files.setdefault(get_texture_key(replace(picture, file=Path(name))), picture.file)
        if not Path(file).samefile(picture.file):
            raise InputError(f"{file} and {picture.file} would have the same name in a browser. Rename one.")
    textures = {key: (encode_picture(file), {}) for key, file in files.items()}
    drawables = () if study.settings.is_headset else _iter_drawables(study)
    for drawable in drawables:
        if isinstance(drawable, Hand | SceneObject) and (key := get_texture_key(drawable)) not in textures:
            texture = render_texture(drawable, _PIXELS_PER_CM)
            width_cm, height_cm = (size_px / texture.pixels_per_cm for size_px in texture.image.size)
            geometry = {"width_cm": width_cm, "height_cm": height_cm, "center_cm": texture.center_cm}
            textures[key] = encode_png(texture.image), geometry
    return textures


def _iter_drawables(study: WebStudy) -> Iterator[Drawable]:
    for task in study.tasks.values():
        for scene in task.make_scenes():
            for kind in task.protocol.declaration.tools.values():
                yield from ToolAnimation(kind, scene, 1).list_preload_drawables()
            for stimulus in task.stimuli:
                yield from scene.list_preload_drawables(stimulus)
