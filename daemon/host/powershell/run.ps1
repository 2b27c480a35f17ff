# Runs the caller's text with UTF-8 output, errors as plain lines, and an exit code that tells of a failure.
# The daemon sets $_marker and $_text. The names here start with _, since the caller's text sees them.
$OutputEncoding = [Console]::OutputEncoding = New-Object Text.UTF8Encoding $false
$ProgressPreference = 'SilentlyContinue'
if ($PSStyle) { $PSStyle.OutputRendering = 'PlainText' }
[Console]::Out.Write("$_marker $PID`n")
$_code = 0
# Objects are held until they can be laid out as one table. A pipe into Out-String would lose them at an exit.
$_held = New-Object Collections.ArrayList
function _flush {
    [Console]::Out.Write(($_held | Out-String -Width 200))
    $_held.Clear()
}
try {
    & ([scriptblock]::Create($_text)) *>&1 | ForEach-Object {
        if ($_ -is [Management.Automation.ErrorRecord]) {
            [Console]::Error.WriteLine($_.ToString())
            # A program's standard error is no failure by itself.
            if ($_.FullyQualifiedErrorId -notlike 'NativeCommandError*') { $_code = 1 }
        } elseif ($_ -is [string] -or $_ -is [Management.Automation.InformationRecord]) {
            if ($_held.Count) { _flush }
            [Console]::Out.WriteLine("$_")
        } elseif ($_held.Add($_) -gt 5000) { _flush }
    }
    if ($LASTEXITCODE) { $_code = $LASTEXITCODE }
} catch {
    [Console]::Error.WriteLine($_.ToString())
    $_code = 1
} finally { _flush }
exit $_code
