from .function import FunctionCheck as FunctionCheck
from .function import check_function as check_function
from .gradient import check_gradient as check_gradient
from .outcome import GradientCheck as GradientCheck
