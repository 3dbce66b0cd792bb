<?xml version="1.0" encoding="utf-8"?>
<labels xmlns="http://mulan.sourceforge.net/labels">
  <label name="play"/>
  <label name="dontplay"/>
  <label name="eaticecream"/>
  <label name="drinktea"/>
</labels>
