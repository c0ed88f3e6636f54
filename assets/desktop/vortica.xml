<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-vort">
    <comment>Vortica scene</comment>
    <sub-class-of type="text/plain"/>
    <icon name="vortica"/>
    <glob pattern="*.vort"/>
  </mime-type>
</mime-info>
