"""A tensor of a library that Edgewise does not know."""


class Foreign:
    """Has nothing but the protocol of DLPack."""

    def __init__(self, tensor):
        self._tensor = tensor

    def __dlpack__(self, **options):
        return self._tensor.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._tensor.__dlpack_device__()
