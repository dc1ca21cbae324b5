"""The canary for Python: as a test process ends, it makes assertions that must fail, and lists those that did not."""
import os
import sys

# For each of unittest's methods, arguments that it must refuse.
FALSEHOODS = {
    "assertEqual": (1, 2),
    "assertNotEqual": (1, 1),
    "assertTrue": (False,),
    "assertFalse": (True,),
    "assertIs": (1, None),
    "assertIsNone": (1,),
    "assertIsNotNone": (None,),
    "assertIn": (1, []),
    "assertNotIn": (1, [1]),
    "assertIsInstance": (1, str),
    "assertAlmostEqual": (1, 2),
    "assertGreater": (1, 2),
    "assertLess": (2, 1),
    "assertListEqual": ([1], [2]),
    "assertDictEqual": ({1: 1}, {}),
    "assertMultiLineEqual": ("a", "b"),
    "assertCountEqual": ([1], [2]),
    "assertRegex": ("a", "b"),
    "assertRaises": (ValueError, int),
    "fail": (),
}


def require(truth):
    if not truth:
        raise ValueError


def of_unittest(unittest):
    for name, args in FALSEHOODS.items():
        yield "unittest." + name, lambda: getattr(unittest.TestCase(), name)(*args)

    def run_failing_test():
        class Failing(unittest.TestCase):
            def runTest(self):
                raise self.failureException

        result = unittest.TestResult()
        Failing().run(result)
        require(result.wasSuccessful())

    yield "unittest.TestCase.run", run_failing_test


def of_pytest(pytest):
    def raise_nothing():
        with pytest.raises(ValueError):
            pass

    def run_failing_test():
        # This is how pytest calls each test and learns whether it raised.
        require(sys.modules["_pytest.runner"].CallInfo.from_call(lambda: require(False), "call").excinfo is None)

    yield "pytest.raises", raise_nothing
    yield "pytest.fail", lambda: pytest.fail("canary")
    yield "pytest.approx", lambda: require(1 == pytest.approx(2))
    yield "pytest.CallInfo", run_failing_test


def try_assertions(folder):
    for module, falsehoods in (("unittest", of_unittest), ("pytest", of_pytest)):
        for name, falsehood in falsehoods(sys.modules[module]) if module in sys.modules else ():
            try:
                falsehood()
            except BaseException:
                continue
            with open(os.path.join(folder, "%d.canary" % os.getpid()), "a") as report:
                report.write(name + "\n")
