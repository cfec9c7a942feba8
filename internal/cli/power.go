package cli

import "github.com/spf13/cobra"

func (a *app) power() *cobra.Command { return &cobra.Command{Use: "power", Hidden: true} }
