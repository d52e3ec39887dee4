"""Numbers for float32 and for float64, written by `fit.py`. Coefficients start with the constant term."""

CONSTANTS = {
    "LN2_HIGH": ("(0x1.62e4p-1)", "(0x1.62e42fefa38p-1)"),
    "LN2_LOW": ("(0x1.7f7d1cp-20)", "(0x1.ef35793c7673p-45)"),
    "LOG10_2_HIGH": ("(0x1.3442p-2)", "(0x1.34413509f78p-2)"),
    "LOG10_2_LOW": ("(-0x1.95ec1p-19)", "(0x1.fef311f12b358p-46)"),
    "LOG2_E": ("(0x1.715476p+0)", "(0x1.71547652b82fep+0)"),
    "LOG2_E_LOW": ("(0x1.4ae0cp-26)", "(0x1.777d0ffda0d24p-56)"),
    "LOG10_E": ("(0x1.bcb7b2p-2)", "(0x1.bcb7b1526e50ep-2)"),
    "LOG10_E_LOW": ("(-0x1.5b235ep-27)", "(0x1.95355baaafad3p-57)"),
    "HALF_PI": ("(0x1.921fb6p+0)", "(0x1.921fb54442d18p+0)"),
    "HALF_PI_LOW": ("(-0x1.777a5cp-25)", "(0x1.1a62633145c07p-54)"),
    "HALF_PI_LOWEST": ("(-0x1.ee59dap-50)", "(-0x1.f1976b7ed8fbcp-110)"),
    "TWO_OVER_PI": ("(0x1.45f306p-1)", "(0x1.45f306dc9c883p-1)"),
    "TWO_THIRDS": ("(0x1.555556p-1)", "(0x1.5555555555555p-1)"),
    "TWO_THIRDS_LOW": ("(-0x1.555556p-26)", "(0x1.5555555555555p-55)"),
    "SQRT_HALF": ("(0x1.6a09e6p-1)", "(0x1.6a09e667f3bcdp-1)"),
    "CBRT_2": ("(0x1.428a3p+0)", "(0x1.428a2f98d728bp+0)"),
}
POLYNOMIALS = {
    "frit_exp_poly_T": (
        "0x1.fffffep-2 0x1.5554aep-3 0x1.555724p-5 0x1.1228fp-7 0x1.6b6374p-10",
        "0x1.0000000000005p-1 0x1.555555555553dp-3 0x1.55555555520eap-5 0x1.1111111118217p-7 0x1.6c16c17f3d7f2p-10 "
        "0x1.a01a01798b76cp-13 0x1.a019a66950513p-16 0x1.71de7e3328dbdp-19 0x1.28a2d1492d686p-22 "
        "0x1.ae7b2c95a0752p-26",
    ),
    "frit_exp2_poly_T": (
        "0x1.62e43p-1 0x1.ebfbd8p-3 0x1.c6af78p-5 0x1.3b30bp-7 0x1.5f0a66p-10 0x1.3f906cp-13",
        "0x1.62e42fefa39efp-1 0x1.ebfbdff82c5a5p-3 0x1.c6b08d704a122p-5 0x1.3b2ab6fb9ffb3p-7 0x1.5d87fe78a111cp-10 "
        "0x1.4309130f139cbp-13 0x1.ffcbfc595bcf6p-17 0x1.62bfc71ea7788p-20 0x1.b5253f6036401p-24 "
        "0x1.e61c1058a1947p-28 0x1.e9471c875b804p-32",
    ),
    "frit_sinh_poly_T": (
        "0x1.555556p-3 0x1.110fe2p-7 0x1.a28f1ap-13",
        "0x1.5555555555559p-3 0x1.111111110f63fp-7 0x1.a01a01b011e25p-13 0x1.71ddf7e06b86dp-19 0x1.af5f8d3352cbdp-26",
    ),
    "frit_cosh_poly_T": (
        "0x1.p-1 0x1.5554e4p-5 0x1.6d516ep-10",
        "0x1.p-1 0x1.5555555555558p-5 0x1.6c16c16c14ffep-10 0x1.a01a01ad7ea0cp-16 0x1.27e4cc104eb8p-22 "
        "0x1.1f8be0e9f1489p-29",
    ),
    "frit_log_poly_T": (
        "0x1.55557cp-1 0x1.995d42p-2 0x1.3205b6p-2",
        "0x1.5555555555595p-1 0x1.999999997f197p-2 0x1.249249428fe16p-2 0x1.c71c518da1c89p-3 0x1.746657c6519bcp-3 "
        "0x1.399f3e11b0ad9p-3 0x1.2f1e74e0ad50dp-3",
    ),
    "frit_long_log_poly_T": (
        "0x1.999a04p-2 0x1.24511cp-2 0x1.dfdcf2p-3",
        "0x1.9999999999b4cp-2 0x1.2492492454ee3p-2 0x1.c71c72311bc44p-3 0x1.745ce8b428b2p-3 0x1.3b1f1fbe98683p-3 "
        "0x1.0f7b68f403a3fp-3 0x1.0e6afe2195062p-3",
    ),
    "frit_cbrt_poly_T": (
        "0x1.000034p+0 -0x1.554066p-2 0x1.c5fe94p-3 -0x1.68adb6p-3 0x1.46dacp-3 -0x1.b028a4p-4",
        "0x1.000000002c33dp+0 -0x1.555555874995fp-2 0x1.c71c6efdac9b2p-3 -0x1.61f95e3b53309p-3 0x1.26fb73d42195dp-3 "
        "-0x1.ff7056265bd7fp-4 0x1.c67075bb254fdp-4 -0x1.97d97cd15316bp-4 0x1.76062f77823a3p-4 -0x1.7e6c441efa4eep-4 "
        "0x1.819dd68e73fc1p-4 -0x1.b0411f883ad6ep-5",
    ),
    "frit_sin_poly_T": (
        "-0x1.55553ep-3 0x1.110482p-7 -0x1.986052p-13",
        "-0x1.5555555555547p-3 0x1.111111110f5ddp-7 -0x1.a01a019bc1d77p-13 0x1.71de353447da4p-19 "
        "-0x1.ae5e3220c0756p-26 0x1.5d83fe84926b9p-33",
    ),
    "frit_cos_poly_T": (
        "-0x1.p-1 0x1.555546p-5 -0x1.6c09b4p-10 0x1.99361ap-16",
        "-0x1.p-1 0x1.555555555554ap-5 -0x1.6c16c16c14e22p-10 0x1.a01a019c612b8p-16 -0x1.27e4f7d14d7adp-22 "
        "0x1.1ee9c61f4c5d9p-29 -0x1.8f9b4ac971e37p-37",
    ),
    "frit_asin_poly_T": (
        "0x1.5555cap-3 0x1.3301acp-4 0x1.74808cp-5 0x1.8c2538p-6 0x1.59652cp-5",
        "0x1.555555555538fp-3 0x1.333333336e26dp-4 0x1.6db6db42dc67cp-5 0x1.f1c72c11eeafep-6 0x1.6e89f85557e58p-6 "
        "0x1.1c6ba0146a008p-6 0x1.c70301f298704p-7 0x1.8e9fc26940bb2p-7 0x1.ad039c008b9f5p-8 0x1.3f20bef217577p-6 "
        "-0x1.08868a923d7cdp-6 0x1.04fbc67cdbda1p-5",
    ),
    "frit_atan_poly_T": (
        "-0x1.5554d6p-2 0x1.9977dep-3 -0x1.23022cp-3 0x1.b49da6p-4 -0x1.34c87p-4 0x1.60b174p-5 -0x1.0a9736p-6 "
        "0x1.7bafep-9",
        "-0x1.5555555555522p-2 0x1.9999999995164p-3 -0x1.2492492371733p-3 0x1.c71c717cddaf8p-4 -0x1.745d117d84af6p-4 "
        "0x1.3b13647ab07fcp-4 -0x1.110e4080760efp-4 0x1.e1bae6ec3e99ep-5 -0x1.ae5b36241ef7bp-5 0x1.82d01d9146ac1p-5 "
        "-0x1.5988753a420fdp-5 0x1.2bf74338df2d6p-5 -0x1.e94e0fe7be15fp-6 0x1.676c587f5ad2fp-6 -0x1.c60bc9d0a1defp-7 "
        "0x1.d59962d2ad472p-8 -0x1.780ee16770454p-9 0x1.b0f185fa67115p-11 -0x1.3c99bdf631f79p-13 "
        "0x1.b7c55a6d9bcd4p-17",
    ),
    "frit_erf_poly_T": (
        "0x1.06eba8p-3 -0x1.81274p-2 0x1.ce2d5p-4 -0x1.b7fe8ep-6 0x1.542deep-8 -0x1.a5099ep-11 0x1.4c2f4cp-14",
        "0x1.06eba8214db68p-3 -0x1.812746b0379b4p-2 0x1.ce2f21a040a5ep-4 -0x1.b82ce311f49a9p-6 0x1.565bccf8bd912p-8 "
        "-0x1.c02db035571f1p-11 0x1.f9a2ba5a675fap-14 -0x1.f4ca4de40ff53p-17 0x1.b97ffcd589cc3p-20 "
        "-0x1.5c08c58c8dedp-23 0x1.d7298f0290a9p-27 -0x1.abe1004c263f1p-31",
    ),
    "frit_log_erfc_poly_T": (
        "-0x1.d97fcp+0 -0x1.51c99ep+1 -0x1.afaecap-1 -0x1.53a6a4p-5 0x1.423554p-7 -0x1.d4b69cp-10 0x1.721088p-13",
        "-0x1.d97fbf27aa2a2p+0 -0x1.51c9b0006c1a3p+1 -0x1.afabc11a3149dp-1 -0x1.5477f091749f1p-5 0x1.48c9d21c945b1p-7 "
        "-0x1.033f36d73b8bdp-9 0x1.f1a7501353a17p-13 0x1.b9f45037a14dbp-16 -0x1.c9d3ad97776c7p-16 "
        "0x1.48b5841c3112dp-17 -0x1.2f273dd850cbp-19 0x1.40e59c17319f5p-22 0x1.eb58efa7b3776p-28 "
        "-0x1.d43b7bfae8e58p-27 0x1.b20d210e3905bp-29 -0x1.898c5674dfa86p-32 0x1.2def94ec2bad5p-36",
    ),
}
