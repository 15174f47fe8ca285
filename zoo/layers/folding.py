"""In evaluation BatchNorm only scales and shifts, which the convolution before it can do for nothing."""

from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm


def fold_batchnorm(net: nn.Module) -> None:
    """Merge each BatchNorm into the convolution before it in an `nn.Sequential`. It cannot be trained after."""
    for layers in [each for each in net.eval().modules() if type(each) is nn.Sequential]:
        for i in range(len(layers) - 1):
            conv, norm = layers[i], layers[i + 1]
            if isinstance(conv, nn.Conv2d) and isinstance(norm, _BatchNorm) and norm.track_running_stats:
                layers[i], layers[i + 1] = nn.utils.fuse_conv_bn_eval(conv, norm), nn.Identity()
