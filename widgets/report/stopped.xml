<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{{ name }}" tests="1" failures="0" errors="1" skipped="0">
    <testcase classname="{{ name }}" name="gate"><error message="{{ reason }}"/></testcase>
  </testsuite>
</testsuites>
