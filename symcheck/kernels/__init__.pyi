from .compiled import Kernel as Kernel
from .compiled import kernel as kernel
from .functions import FUNCTION_RULES as FUNCTION_RULES
