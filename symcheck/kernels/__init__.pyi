from .compiled import Kernel as Kernel
from .graph.functions import FUNCTION_RULES as FUNCTION_RULES
