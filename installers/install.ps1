# Installs or upgrades agent-notify, runs its setup, and sends a test notification.
#
# Windows refuses scripts by default, so start it with `powershell -ExecutionPolicy Bypass -File`:
#   installers\install.ps1 [SETUP FLAGS]        from the clone that holds this script
#   install.ps1 --from GIT_URL [SETUP FLAGS]    from any other clone or repository
#
# This must run on Windows PowerShell 5.1, which reads a file without a BOM as ANSI: ASCII only.

function Has($Name) { [bool](Get-Command $Name -CommandType Application -ErrorAction Ignore) }

function Run {
    $name, $rest = $args
    & $name @rest | Out-Host
    if ($LASTEXITCODE -ne 0) {
        throw "$name failed. If it names a file in use, close your agents and run this again."
    }
}

function Find-Python {
    foreach ($name in 'py', 'python', 'python3') {
        if (-not (Has $name)) { continue }
        # The Microsoft Store's placeholder for Python fails this too.
        & $name -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>$null | Out-Null
        if ($LASTEXITCODE -eq 0) { return $name }
    }
    throw 'agent-notify needs Python 3.11 or newer. Install that, or uv, which brings its own.'
}

# Windows cannot replace a program that runs, as `mcp` and `listen` do for hours, but can rename it.
# A copy takes its place at once, so that hooks go on working, also if the install fails.
function Move-Aside {
    if (-not (Test-Path -LiteralPath $program)) { return }
    $aside = "$program.$([Guid]::NewGuid().ToString('N')).old"
    [IO.File]::Move($program, $aside)
    try { [IO.File]::Copy($aside, $program) } catch { [IO.File]::Move($aside, $program); throw }
}

# One that still runs cannot be deleted, and is left for the next upgrade.
function Remove-OldPrograms {
    Get-ChildItem -LiteralPath $bin -ErrorAction Ignore |
        Where-Object Name -Match '^agent-notify(\.exe)?\.[0-9a-f]{32}\.old$' |
        Remove-Item -Force -ErrorAction Ignore
}

function Install-Program($Bin) {
    Move-Aside
    if (Has uv) {
        $env:UV_TOOL_BIN_DIR = $Bin
        Run uv tool install --quiet --reinstall-package agent-notify --compile-bytecode '.[apprise]'
    } elseif (Has pipx) {
        $env:PIPX_BIN_DIR = $Bin
        $venv = Join-Path (pipx environment --value PIPX_LOCAL_VENVS) 'agent-notify'
        if ((Test-Path -LiteralPath $venv) -and (Test-Path -LiteralPath $program)) {
            # `pipx install --force` would copy a new python.exe over the one that runs.
            Run pipx runpip agent-notify install --quiet '.[apprise]'
        } else {
            Run pipx install --force '.[apprise]'
        }
    } else {
        # Release 0.1.0 used AppData, where the Microsoft Store's Python cannot make a venv.
        $venv = Join-Path ([Environment]::GetFolderPath('LocalApplicationData', 'Create')) 'Programs/agent-notify'
        if (-not (Test-Path -LiteralPath $venv)) { $venv = Join-Path $HOME '.local/share/agent-notify/venv' }
        $scripts = Join-Path $venv $(if ($suffix) { 'Scripts' } else { 'bin' })
        $python = Join-Path $scripts "python$suffix"
        if (-not (Test-Path -LiteralPath $python)) { Run (Find-Python) -m venv $venv }
        Run $python -m pip install --quiet --disable-pip-version-check '.[apprise]'
        [void][IO.Directory]::CreateDirectory($Bin)
        [IO.File]::Copy((Join-Path $scripts "agent-notify$suffix"), $program, $true)
    }
}

$suffix = if ($env:OS -eq 'Windows_NT') { '.exe' } else { '' }
$bin = Join-Path (Join-Path $HOME '.local') 'bin'
$program = Join-Path $bin "agent-notify$suffix"
$source, $flags, $clone = "$PSScriptRoot/..", @($args), $null
$callers = $env:UV_TOOL_BIN_DIR, $env:PIPX_BIN_DIR

try {
    if ($flags.Count -gt 0 -and $flags[0] -eq '--from') {
        if ($flags.Count -lt 2) { throw '--from needs a git URL or a folder.' }
        $source, $flags = $flags[1], @($flags | Select-Object -Skip 2)
    } elseif (-not (Test-Path -LiteralPath "$source/agent_notify")) {
        throw 'this script is not in a clone. Add --from GIT_URL.'
    }
    if (-not (Test-Path -LiteralPath "$source/agent_notify" -ErrorAction Ignore)) {
        if (-not (Has git)) { throw "installing from $source needs git. Install that first." }
        $clone = Join-Path ([IO.Path]::GetTempPath()) ([IO.Path]::GetRandomFileName())
        git clone --quiet --depth 1 '--' ($source -replace '^git\+') $clone
        if ($LASTEXITCODE -ne 0) { throw "$source cannot be cloned." }
        $source = $clone
    }
    Write-Host 'Installing agent-notify.'
    Push-Location -LiteralPath $source
    try { Install-Program $bin } finally { Pop-Location }
} catch {
    [Console]::Error.WriteLine("install.ps1: $_")
    exit 1
} finally {
    $env:UV_TOOL_BIN_DIR, $env:PIPX_BIN_DIR = $callers
    Remove-OldPrograms
    if ($clone) { Remove-Item -LiteralPath $clone -Recurse -Force -ErrorAction Ignore }
}

if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $bin) {
    Write-Host "To do: put $bin on your PATH. The hooks work without that."
}

# Without a terminal on its input, setup leaves the test to us. The line that first installed also
# upgrades, so its flags must not switch off a channel that was added since.
$env:AGENT_NOTIFY_KEEP_CHANNELS = '1'
try { '' | & $program setup @flags } finally { $env:AGENT_NOTIFY_KEEP_CHANNELS = $null }
$status = $LASTEXITCODE
if ($status -eq 2) { exit 2 }
Write-Host -NoNewline 'Test notification: '
& $program send agent-notify 'This is a test.'
Write-Host 'If you saw none, `agent-notify doctor` shows what is in the way.'
exit $status
