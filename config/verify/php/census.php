<?php
// Runs before every PHP script of a check, and asks PHPUnit, Pest or ParaTest for a JUnit report.
(static function () {
    $arguments = $_SERVER['argv'] ?? [];
    $reports = getenv('OMS_REPORTS');
    $isRunner = preg_match('/^(phpunit|pest|paratest)([-\d.]*\.phar)?$/', basename($arguments[0] ?? ''));
    if (!$reports || !$isRunner || preg_grep('/^--(log-junit|version)/', $arguments)) {
        return;
    }
    // Programs that the tests start are no part of the census.
    putenv('OMS_REPORTS');
    unset($_ENV['OMS_REPORTS'], $_SERVER['OMS_REPORTS']);
    array_splice($arguments, 1, 0, ['--log-junit', $reports . '/phpunit-' . getmypid() . '.xml']);
    $GLOBALS['argv'] = $_SERVER['argv'] = $arguments;
    $GLOBALS['argc'] = $_SERVER['argc'] = count($arguments);
})();
