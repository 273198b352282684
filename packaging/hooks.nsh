; What Sennight adds to Tauri's installer for Windows.

; Tauri's default is the folder that holds the chats.
Function AvoidDataFolder
  ${If} $INSTDIR == "$LOCALAPPDATA\Sennight"
    StrCpy $INSTDIR "$LOCALAPPDATA\Programs\Sennight"
  ${EndIf}
FunctionEnd
!define MUI_CUSTOMFUNCTION_GUIINIT AvoidDataFolder

; Tauri would kill sennight-desktop and overlook sennight. Only quitting closes the spaces in order.
!macro WaitForQuit program
  ${DoWhile} ${FileExists} "$INSTDIR\${program}"
    ; A running program can't be opened for writing.
    ClearErrors
    FileOpen $0 "$INSTDIR\${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL "Sennight is running. Quit it, and end any 'sennight run', then try again." /SD IDCANCEL IDRETRY`
      Abort
    ${EndIf}
  ${Loop}
!macroend

; Sets $0 to the user's PATH, $1 to ";$0;", and $2 to $1 without our folder. NSIS cuts long strings
; short, so $3 is "whole" only if all of these fit. Otherwise PATH must not be written.
!macro ReadPath
  StrCpy $3 whole
  ClearErrors
  ReadRegStr $0 HKCU Environment Path
  ${If} ${Errors}
    ; It is either missing or too long to read.
    StrCpy $1 0
    ${Do}
      ClearErrors
      EnumRegValue $2 HKCU Environment $1
      ${IfThen} $2 == Path ${|} StrCpy $3 cut ${|}
      IntOp $1 $1 + 1
    ${LoopUntil} ${Errors}
  ${EndIf}
  StrLen $1 ";$0;$INSTDIR;;"
  IntOp $1 $1 + 1
  ${IfThen} $1 >= ${NSIS_MAX_STRLEN} ${|} StrCpy $3 cut ${|}
  StrCpy $1 ";$0;"
  ${WordReplace} $1 ";$INSTDIR;" ";" "+" $2
!macroend

!macro WritePath value
  WriteRegExpandStr HKCU Environment Path "${value}"
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

!macro NSIS_HOOK_PREINSTALL
  ; A silent installation has no GUIINIT.
  Call AvoidDataFolder
  SetOutPath $INSTDIR
  !insertmacro WaitForQuit sennight.exe
  !insertmacro WaitForQuit sennight-desktop.exe
!macroend

!macro NSIS_HOOK_POSTINSTALL
  !insertmacro ReadPath
  ${If} $1 != $2
    DetailPrint "$INSTDIR is on your PATH already."
  ${ElseIf} $3 != whole
    MessageBox MB_OK "Your PATH is too long for this installer to change. To use sennight in a terminal, make sure that it has $INSTDIR." /SD IDOK
  ${Else}
    StrCpy $1 $1 2 -2
    ${If} $1 == ";;"
      !insertmacro WritePath "$0$INSTDIR;"
    ${Else}
      !insertmacro WritePath "$0;$INSTDIR"
    ${EndIf}
  ${EndIf}
!macroend

!macro NSIS_HOOK_PREUNINSTALL
  !insertmacro WaitForQuit sennight.exe
  !insertmacro WaitForQuit sennight-desktop.exe
!macroend

!macro NSIS_HOOK_POSTUNINSTALL
  !insertmacro ReadPath
  ${If} $3 == whole
  ${AndIf} $1 != $2
    StrCpy $2 $2 -1 1
    !insertmacro WritePath $2
  ${EndIf}
!macroend
