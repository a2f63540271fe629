"""The Kalman filter's update.

The state has covariance P. It is measured through H, with noise of covariance R, and the estimate
moves by the gain K times the surprise.
"""

from sympy import Identity, Q, Trace, symbols

from symcheck import Derivation, at, define, grad, matrix

n, m = symbols("n m", integer=True, positive=True)
P, R = matrix("P", n, n), matrix("R", m, m)
H, K = matrix("H", m, n), matrix("K", n, m)
I = Identity(n)
covariances = [Q.positive_definite(P), Q.positive_definite(R)]

S = define("S", lambda: H * P * H.T + R)
P_new = define("P_new", lambda: (I - K * H) * P * (I - K * H).T + K * R * K.T)
K_best = define("K_opt", lambda: P * H.T * S.I)

any_gain = (
    Derivation("Kalman filter: the covariance after any gain", assume=covariances)
    .start(P_new)
    .eq(lambda: P - K * H * P - P * H.T * K.T + K * S * K.T)
)

best_gain = (
    Derivation("Kalman filter: the gain", assume=covariances)
    .start(lambda: grad(Trace(P_new), K) == 0)
    .iff(lambda: -2 * P * H.T + 2 * K * S == 0)
    .iff(lambda: K == P * H.T * S.I, why="S is positive definite")
)

updated_covariance = (
    Derivation("Kalman filter: the covariance after the best gain", assume=covariances)
    .start(at(P_new, {K: K_best}))
    .eq(lambda: (I - K_best * H) * P)
    .eq(lambda: (P.I + H.T * R.I * H).I, why="Woodbury's identity")
)
