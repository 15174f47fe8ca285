"""Which devices multiply 16-bit floats in hardware. Elsewhere they are emulated, and slower than 32."""

from functools import cache

import torch


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is faster than float32 on the device."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
