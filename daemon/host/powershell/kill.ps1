# Ends the process $target and all that it started. It succeeds only if the process is gone.
$process = Get-Process -Id $target -ErrorAction Ignore
if (-not $process) { exit 1 }
# Windows PowerShell's own Kill spares the children.
if ($PSVersionTable.PSEdition -eq 'Core') { $process.Kill($true) } else { taskkill /T /F /PID $target }
exit [int](-not $process.WaitForExit(5000))
