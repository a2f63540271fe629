"""The two-class model, after "逻辑斯谛回归（logistics regression，LR）" (卡卡西~, CSDN).

P₀ and P₁ are the probabilities of the classes 0 and 1, given the features x.
"""

from sympy import BlockMatrix, Sum, exp, symbols

from symcheck import Derivation, define, dot, vector

n = symbols("n", integer=True, positive=True)
j, b = symbols("j", integer=True), symbols("b", real=True)
omega, x = vector("omega", n), vector("x", n)

P0 = define("P_0", lambda: 1 / (1 + exp(dot(omega, x) + b)))
P1 = define("P_1", lambda: 1 - P0)

probability_of_one = (
    Derivation("B5 Probability of class 1")
    .start(P1)
    .eq(lambda: 1 - 1 / (1 + exp(dot(omega, x) + b)))
    .eq(lambda: exp(dot(omega, x) + b) / (1 + exp(dot(omega, x) + b)))
)

probabilities_sum_to_one = (
    Derivation("B5 The two probabilities sum to 1")
    .start(lambda: P0 + P1)
    .eq(
        lambda: (
            1 / (1 + exp(dot(omega, x) + b)) + exp(dot(omega, x) + b) / (1 + exp(dot(omega, x) + b))
        )
    )
    .eq(1)
)

# One more entry in each vector takes the place of the intercept.
omega_long = define("omegatilde", lambda: BlockMatrix([[omega], [b]]))
x_long = define("xtilde", lambda: BlockMatrix([[x], [1]]))

augmented_vectors = (
    Derivation("B6 Augmented vectors absorb the intercept")
    .start(dot(omega_long, x_long))
    .eq(lambda: Sum(omega[j] * x[j], (j, 0, n - 1)) + b)
    .eq(lambda: dot(omega, x) + b)
)

augmented_model = (
    Derivation("B6 The model in augmented vectors")
    .start(P1)
    .eq(lambda: 1 - 1 / (1 + exp(dot(omega_long, x_long))))
    .eq(lambda: exp(dot(omega_long, x_long)) / (1 + exp(dot(omega_long, x_long))))
)
