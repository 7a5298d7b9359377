"""The responses for a site's files, which are compressed once and sent in chunks."""

import gzip
import mimetypes
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from .site import INDEX_FILE

_CHUNK_BYTES = 2**17
"""The most that a slow client makes the server buffer, beyond the transport's own limit."""
_MEDIA_TYPES = mimetypes.MimeTypes()  # Unlike the module's functions, it ignores the Windows registry.


class StaticFiles:
    """The files of a site. All but the index page have a content hash in their URL, and never expire."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        with ThreadPoolExecutor() as executor:
            contents = executor.map(lambda content: gzip.compress(content, 6), files.values())
        self._compressed_files = {
            name: content
            for name, content in zip(files, contents, strict=True)
            if len(content) < 0.95 * len(files[name])
        }

    async def send_file(self, request: Request) -> Response:
        """Respond with the file whose relative URL is the path parameter `name`."""
        name = request.path_params["name"] or INDEX_FILE
        if name not in self._files:
            return PlainTextResponse("Not found.", 404)
        content, headers = self._files[name], {"Vary": "Accept-Encoding"}
        if name in self._compressed_files and "gzip" in request.headers.get("accept-encoding", ""):
            content, headers["Content-Encoding"] = self._compressed_files[name], "gzip"
        if name != INDEX_FILE:
            headers["Cache-Control"] = "public, max-age=31536000, immutable"
        headers["Content-Length"] = str(len(content))
        media_type = _MEDIA_TYPES.guess_type(name)[0] or "application/octet-stream"
        return StreamingResponse(_iter_chunks(content), headers=headers, media_type=media_type)


async def _iter_chunks(content: bytes) -> AsyncIterator[bytes]:
    for start in range(0, len(content), _CHUNK_BYTES):
        yield content[start : start + _CHUNK_BYTES]
