@echo off
rem Runs Millrace on Windows. An installed copy needs a JRE, 17 or newer. A checkout needs "mvnw package" first.
setlocal DisableDelayedExpansion

set "MILLRACE_JAR=%~dp0..\lib\millrace.jar"
if not exist "%MILLRACE_JAR%" set "MILLRACE_JAR=%~dp0..\target\millrace.jar"
if not exist "%MILLRACE_JAR%" goto no_jar

if defined JAVA_HOME goto java_from_home
set "MILLRACE_JAVA="
for %%j in (java.exe) do set "MILLRACE_JAVA=%%~$PATH:j"
if not defined MILLRACE_JAVA goto no_java
goto run

:java_from_home
set "MILLRACE_JAVA=%JAVA_HOME:"=%\bin\java.exe"
if not exist "%MILLRACE_JAVA%" goto no_java

:run
rem bin/millrace says what these are for.
set "MILLRACE_FLAGS=-XX:MaxRAMPercentage=60 -XX:-UsePerfData -XX:+ExitOnOutOfMemoryError"
set "MILLRACE_FLAGS=%MILLRACE_FLAGS% -XX:FreqInlineSize=120 -XX:InlineSmallCode=1000 -XX:MaxInlineLevel=9"
set "MILLRACE_FLAGS=%MILLRACE_FLAGS% -XX:Tier4InvocationThreshold=15000 -XX:Tier4MinInvocationThreshold=2000"
set "MILLRACE_FLAGS=%MILLRACE_FLAGS% -XX:Tier4CompileThreshold=40000 -XX:Tier3DelayOn=1"
set "MILLRACE_FLAGS=%MILLRACE_FLAGS% -Dsun.misc.unsafe.memory.access=allow"

rem The JVM refuses to start with two collectors.
set "MILLRACE_GC=-XX:+UseSerialGC -Xmn32m"
set | findstr /r /c:"^MILLRACE_JAVA_OPTS=.*+Use[A-Za-z1]*GC" /c:"^JAVA_TOOL_OPTIONS=.*+Use[A-Za-z1]*GC" /c:"^JDK_JAVA_OPTIONS=.*+Use[A-Za-z1]*GC" >nul && set "MILLRACE_GC="

"%MILLRACE_JAVA%" %MILLRACE_GC% %MILLRACE_FLAGS% %MILLRACE_JAVA_OPTS% -jar "%MILLRACE_JAR%" %*
exit /b %ERRORLEVEL%

:no_jar
>&2 echo millrace: no millrace.jar; run "mvnw package" first
exit /b 1

:no_java
>&2 echo millrace: no java found; install Java, 17 or newer, or correct JAVA_HOME
exit /b 1
